// A fault in each slot of an IT block stacks that instruction's address and ITSTATE, and nothing after it takes
// effect. Returning from a handler into the block resumes it with the right conditions.
#include "fault.h"
#include "mps2.h"

static uint32_t guarded[8] ALIGNED(32);
static volatile uint32_t witness;

// The instructions around the faulting one each leave a mark: in r2, in memory at r1, or in both.
#define MARK "addeq r2, #1;"
#define STORE "streq r3, [r1];"
#define SLOT(n, code, a)                                                                                  \
    do {                                                                                                  \
        REG(target) = 0;                                                                                  \
        ATTEMPT("cmp r0, r0; itttt eq;" code, a, target);                                                 \
        say("  slot %d: exception %u at +%u CFSR=%08x ITSTATE=%02x r2=%u stored=%d", n, fault.exception,  \
            fault.pc - fault.origin, fault.cfsr, itstate(fault.xpsr), fault.r2, REG(target) != 0);        \
    } while (0)

#define EACH_SLOT(code, a)                       \
    do {                                         \
        say("%s", code);                         \
        SLOT(1, code ";" MARK STORE MARK, a);    \
        SLOT(2, MARK code ";" STORE MARK, a);    \
        SLOT(3, MARK MARK code ";" STORE, a);    \
        SLOT(4, MARK STORE MARK code, a);        \
    } while (0)

static void faults(const volatile uint32_t *target) {
    EACH_SLOT("ldreq r0, [r0]", NOWHERE);
    EACH_SLOT("streq r0, [r0]", NOWHERE);
    EACH_SLOT("streq r0, [r0]", guarded);
    EACH_SLOT("ldrdeq r0, r2, [r0]", 0x20000002);
    EACH_SLOT("udiveq r0, r1, r0", 0);
    EACH_SLOT("vmoveq r0, s0", 0);
    EACH_SLOT(".inst.n 0xDE00", 0);
}

static void other_conditions(void) {
    say("a fault in an else slot, after skipped instructions and changed flags");
    ATTEMPT("cmp r0, r0; itete ne; ldrne r0, [r0]; addeq r2, #1; ldrne r0, [r0]; ldreq r0, [r0]", NOWHERE, 0);
    say("  at +%u ITSTATE=%02x r2=%u", fault.pc - fault.origin, itstate(fault.xpsr), fault.r2);
    ATTEMPT("cmp r0, r0; ittee eq; cmpeq r2, #1; ldreq r0, [r0]; ldrne r0, [r0]; addne r2, #1", NOWHERE, 0);
    say("  at +%u ITSTATE=%02x r2=%u NZCV=%x", fault.pc - fault.origin, itstate(fault.xpsr), fault.r2, fault.xpsr >> 28);
}

HANDLER(SVC_Handler) { say("  SVC stacked ITSTATE=%02x", itstate(frame->xpsr)); }

// Points r0 somewhere readable and tries again.
HANDLER(mend_and_retry) {
    CFSR = ~0u;
    frame->r0 = (uint32_t)&witness;
}

static void resuming(void) {
    say("resuming inside the block");
    TRY("cmp r0, r0; itete eq; svceq #0; addne r0, #1; addeq r0, #2; addne r0, #4", 0, 0);
    TRY("cmp r0, r0; itett eq; addeq r0, #1; svcne #0; svceq #0; addeq r0, #2", 0, 0);
    TRY("cmp r0, r0; ite ne; addne r0, #1; svceq #0; adds r0, #2", 0, 0);

    static vector table[IRQ0] ALIGNED(256) = {[BUSFAULT] = mend_and_retry};
    VTOR = (uint32_t)table;
    witness = 0x100;
    TRY("cmp r0, r0; ittet eq; addeq r2, #1; ldreq r0, [r0]; addne r2, #2; addeq r2, #4; add r0, r2", NOWHERE, 0);
    VTOR = 0;
}

static volatile int ticks;

void SysTick_Handler(void) {
    if (++ticks == 50) SYST_CSR = 0;
}

static void interrupted(void) {
    SYST_RVR = 1013;
    SYST_CSR = SYST_CLKSOURCE | SYST_TICKINT | SYST_ENABLE;
    uint32_t wrong = 0;
    while (ticks < 50) {
        __asm__ volatile("cmp r0, r0; itete eq; addeq %0, #3; addne %0, #100; subeq %0, #3; addne %0, #100"
                         : "+l"(wrong) :: "cc");
    }
    say("interrupts inside blocks changed the result by %u", wrong);
}

int main(void) {
    SHCSR = SHCSR_FAULTS_ENABLED;
    CCR |= CCR_DIV_0_TRP;
    mpu_region(0, guarded, sizeof guarded, RASR_READ_ONLY);
    mpu_control(MPU_ENABLE | MPU_PRIVDEFENA);
    say("-- followed by a store to RAM");
    faults(&witness);
    say("-- followed by a store to a peripheral");
    faults(&TIMER0->reload);
    say("the guarded word is %x", guarded[0]);
    mpu_control(0);
    other_conditions();
    resuming();
    interrupted();
    return 0;
}
