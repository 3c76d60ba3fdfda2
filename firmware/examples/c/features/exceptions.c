// Exception entry and return: SVC, PendSV, NMI and interrupts, the frame that they push, and a moved vector table.
#include "runtime.h"

static void describe(const char *name, uint32_t exc_return) {
    say("  %s: IPSR=%u EXC_RETURN=%08x ICSR=%08x SHCSR=%08x", name, MRS(ipsr), exc_return, ICSR, SHCSR);
}

enum { SHOW_FRAME = 1, ADD, PEND_OTHERS, ALIGNMENT };

HANDLER(SVC_Handler) {
    switch (((uint8_t *)frame->pc)[-2]) {
    case SHOW_FRAME:
        describe("SVCall", exc_return);
        say("  stacked r0=%x r1=%x r2=%x r3=%x r12=%x lr=%x xPSR=%08x", frame->r0, frame->r1, frame->r2, frame->r3,
            frame->r12, frame->lr, frame->xpsr & ~XPSR_REALIGNED);
        break;
    case ADD:
        frame->r0 += frame->r1;
        frame->xpsr = (frame->xpsr & 0x07F0FFFF) | 0x58050000;  // Z, V, Q and two GE bits
        break;
    case PEND_OTHERS:
        write_icsr(ICSR_PENDSVSET | ICSR_PENDSTSET);
        describe("SVCall, with PendSV and SysTick pending", exc_return);
        write_icsr(ICSR_NMIPENDSET);
        say("  SVCall ends");
        break;
    case ALIGNMENT:
        say("  frame is %u bytes below SP, aligned to 8: %d, xPSR bit 9: %d", frame->r0 - (uint32_t)frame,
            (uint32_t)frame % 8 == 0, (frame->xpsr & XPSR_REALIGNED) != 0);
        break;
    default:
        describe("SVCall", exc_return);
    }
}

HANDLER(NMI_Handler) { describe("NMI", exc_return); }
HANDLER(PendSV_Handler) { describe("PendSV", exc_return); }
HANDLER(SysTick_Handler) { describe("SysTick", exc_return); }
HANDLER(IRQ31_Handler) { describe("IRQ 31", exc_return); }
HANDLER(relocated) { describe("IRQ 31 through the table in RAM", exc_return); }

// Each way of loading PC with EXC_RETURN is a return, B1.5.8.
__attribute__((naked)) static void return_by_pop(void) { __asm__("push {r4, lr}; pop {r4, pc}"); }
__attribute__((naked)) static void return_by_ldr(void) { __asm__("push {lr}; ldr pc, [sp], #4"); }
__attribute__((naked)) static void return_by_ldm(void) { __asm__("push {r8, lr}; ldmia.w sp!, {r8, pc}"); }
__attribute__((naked)) static void return_by_bx(void) { __asm__("mov r0, lr; mov lr, #0; bx r0"); }
__attribute__((naked)) static void return_in_it_block(void) { __asm__("cmp r0, r0; it eq; bxeq lr; udf #0"); }

static void supervisor_calls(void) {
    say("SVC stacks the caller's registers");
    __asm__ volatile("movs r0, #0x10; movs r1, #0x11; movs r2, #0x12; movs r3, #0x13; mov r12, #0x1C;"
                     "mov lr, #0x1E; msr apsr_nzcvqg, %0; svc %1"
                     :: "r"(0xA80A0000), "i"(SHOW_FRAME) : "r0", "r1", "r2", "r3", "r12", "lr", "cc", "memory");

    say("the return restores them from the frame");
    uint32_t sum, apsr;
    __asm__ volatile("movs r0, #40; movs r1, #2; svc %2; mrs %1, apsr; mov %0, r0"
                     : "=r"(sum), "=r"(apsr) : "i"(ADD) : "r0", "r1", "cc", "memory");
    say("  r0=%d APSR=%08x", sum, apsr);

    say("the frame is aligned to 8 bytes");
    for (int i = 0; i < 3; i++) {
        if (i == 2) {
            say("unless STKALIGN is clear");
            CCR = 0;
        }
        uint32_t moved, skew = i ? 4 : 0;
        __asm__ volatile("mov r4, sp; bic r0, r4, #7; sub r0, %1; mov sp, r0; svc %2; sub %0, sp, r0; mov sp, r4"
                         : "=r"(moved) : "r"(skew), "i"(ALIGNMENT) : "r0", "r4", "memory");
        say("  SP moved by %d", moved);
    }
    CCR = CCR_STKALIGN;

    say("NMI preempts SVCall, and the others wait for it");
    __asm__ volatile("svc %0" :: "i"(PEND_OTHERS) : "memory");
}

static void pending_bits(void) {
    say("pending bits can be set, read and cleared");
    mask_interrupts();
    write_icsr(ICSR_PENDSVSET | ICSR_PENDSTSET);
    say("  both: ICSR=%08x", ICSR & ~ICSR_RETTOBASE);
    write_icsr(ICSR_PENDSVCLR);
    say("  SysTick: ICSR=%08x", ICSR & ~ICSR_RETTOBASE);
    write_icsr(ICSR_PENDSTCLR);
    say("  none: ICSR=%08x", ICSR & ~ICSR_RETTOBASE);
    SHCSR = SHCSR_SVCALLPENDED;
    say("  SVCall: ICSR=%08x SHCSR=%08x", ICSR & ~ICSR_RETTOBASE, SHCSR);
    SHCSR = 0;
    unmask_interrupts();

    say("STIR pends an interrupt");
    enable_irq(31, 0);
    STIR = 31;
    barrier();
}

static void vector_table(void) {
    static vector table[COUNT(vectors)] ALIGNED(256);
    memcpy(table, vectors, sizeof table);
    table[IRQ0 + 31] = relocated;
    VTOR = (uint32_t)table | 0x7F;
    say("VTOR moves the table, and keeps none of its low bits: %x", VTOR - (uint32_t)table);
    pend_irqs(BIT(31));

    static const vector returns[] = {return_by_pop, return_by_ldr, return_by_ldm, return_by_bx, return_in_it_block};
    for (size_t i = 0; i < COUNT(returns); i++) {
        table[IRQ0 + 31] = returns[i];
        pend_irqs(BIT(31));
        say("  after return %u: IPSR=%u pending=%x active=%x", i, MRS(ipsr), NVIC_ISPR, NVIC_IABR);
    }
    VTOR = 0;
    pend_irqs(BIT(31));
}

int main(void) {
    supervisor_calls();
    pending_bits();
    vector_table();
    return 0;
}
