// The two stack pointers, privilege, and what an exception return checks.
#include "fault.h"

static uint32_t process_stack[256] ALIGNED(8);
static uint32_t (*volatile service)(struct frame *, uint32_t exc_return);

// Calls `service`, and returns with the EXC_RETURN that it gives.
__attribute__((naked)) void SVC_Handler(void) {
    __asm__("mov r1, lr; tst lr, #4; ite eq; mrseq r0, msp; mrsne r0, psp;"
            "ldr r2, =service; ldr r2, [r2]; blx r2; bx r0; .ltorg");
}

static void call(uint32_t (*function)(struct frame *, uint32_t)) {
    service = function;
    ASM("svc #0");
}

static uint32_t describe(struct frame *frame, uint32_t exc_return) {
    say("  handler: EXC_RETURN=%08x CONTROL=%x SP is MSP: %d, frame is at PSP: %d", exc_return, MRS(control),
        SP() == MRS(msp), (uint32_t)frame == MRS(psp));
    MSR(control, MRS(control) | CONTROL_SPSEL);
    say("  handler: SPSEL cannot be set here: CONTROL=%x", MRS(control));
    MSR(control, 0);
    return exc_return;
}

static void on_process_stack(void) {
    say("thread: CONTROL=%x SP is PSP: %d, SP is MSP: %d", MRS(control), SP() == MRS(psp), SP() == MRS(msp));
    call(describe);
    say("thread: CONTROL=%x SP is PSP: %d", MRS(control), SP() == MRS(psp));
}

static volatile bool interrupted;
void IRQ0_Handler(void) { interrupted = true; }

static void unprivileged(void) {
    CCR |= CCR_USERSETMPEND;
    enable_irq(0, 0);
    MSR(basepri, 0xE0);
    MSR(control, CONTROL_SPSEL | CONTROL_NPRIV);

    ASM("cpsid if");
    MSR(basepri, 0x20);
    MSR(msp, 0);
    MSR(control, 0);
    uint32_t control = MRS(control), basepri = MRS(basepri), msp = MRS(msp);
    STIR = 0;
    barrier();

    call(describe);
    say("without privilege it read CONTROL=%x BASEPRI=%x MSP=%x", control, basepri, msp);
    say("and changed nothing: PRIMASK=%x BASEPRI=%x FAULTMASK=%x", MRS(primask), MRS(basepri), MRS(faultmask));
    say("USERSETMPEND let it write STIR: %d", interrupted);
    MSR(basepri, 0);

    CCR &= ~CCR_USERSETMPEND;
    TRY(DROP_PRIVILEGE "str r0, [r1]", 0, &STIR);
}

static volatile uint32_t bad_return;
static uint32_t return_badly(struct frame *, uint32_t) { return bad_return; }

static uint32_t corrupt_ipsr(struct frame *frame, uint32_t exc_return) {
    frame->xpsr |= PENDSV;
    return exc_return;
}

static uint32_t deactivate(struct frame *, uint32_t exc_return) {
    SHCSR = SHCSR_FAULTS_ENABLED;
    return exc_return;
}

static uint32_t clear_thumb_bit(struct frame *frame, uint32_t exc_return) {
    frame->xpsr &= ~XPSR_T;
    return exc_return;
}

// The fault that a bad return raises finds the same frame and the bad EXC_RETURN. This mends both.
__attribute__((used)) static uint32_t mend(struct frame *frame, uint32_t exc_return) {
    say("  exception %u: CFSR=%08x EXC_RETURN=%08x SHCSR=%08x", MRS(ipsr), CFSR, exc_return, SHCSR);
    CFSR = ~0u;
    frame->xpsr = (frame->xpsr & ~XPSR_IPSR) | XPSR_T;
    return RETURN_TO_THREAD_MSP;
}

__attribute__((naked)) static void mending_handler(void) { __asm__("mov r0, sp; mov r1, lr; bl mend; bx r0"); }

static void bad_returns(void) {
    static vector table[IRQ0] ALIGNED(256) = {
        [HARDFAULT] = mending_handler, [USAGEFAULT] = mending_handler, [SVCALL] = SVC_Handler};
    VTOR = (uint32_t)table;
    barrier();

    static const uint32_t reserved[] = {0xFFFFFFF5, 0xFFFFFFFB, 0xFFFFFFF3, RETURN_TO_HANDLER};
    for (size_t i = 0; i < COUNT(reserved); i++) {
        say("a return to Thread mode with %08x", bad_return = reserved[i]);
        call(return_badly);
    }
    say("a frame whose IPSR is not Thread mode's");
    call(corrupt_ipsr);
    say("a return from an exception that is not active");
    call(deactivate);
    say("a frame without the Thumb bit");
    service = clear_thumb_bit;
    ASM(".balign 4; nop; svc #0");
}

// Returns to Thread mode in the middle of the handler that it preempted, having cleared the stacked IPSR.
__attribute__((naked)) void IRQ2_Handler(void) {
    __asm__("ldr r0, [sp, #28]; bfc r0, #0, #9; str r0, [sp, #28]; mvn r0, #6; bx r0");
}

void IRQ1_Handler(void) {
    CCR |= CCR_NONBASETHRDENA;
    pend_irqs(BIT(2));
    pend_irqs(BIT(1));
    say("NONBASETHRDENA allows Thread mode at a handler's priority: IPSR=%x active=%x pending=%x", MRS(ipsr),
        NVIC_IABR, NVIC_ISPR);
    exit(0);
}

int main(void) {
    SHCSR = SHCSR_FAULTS_ENABLED;
    say("thread: CONTROL=%x SP is MSP: %d", MRS(control), SP() == MRS(msp));
    call(describe);
    MSR(psp, 0x20001237);
    say("a stack pointer has no low bits: PSP=%08x", MRS(psp));
    call_on_process_stack(on_process_stack, END(process_stack));
    call_on_process_stack(unprivileged, END(process_stack));
    bad_returns();

    VTOR = 0;
    enable_irq(1, 0x80);
    enable_irq(2, 0x40);
    pend_irqs(BIT(1));
    return 1;
}
