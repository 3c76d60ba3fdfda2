// Each cause of a UsageFault, BusFault or MemManage fault that needs no MPU or FPU, and escalation to HardFault.
#include "fault.h"

static void usage_faults(void) {
    say("-- undefined instructions");
    TRY("udf #7", 0, 0);
    TRY("nop; udf.w #7", 0, 0);
    TRY("mrc p7, 0, r0, c1, c0, 0", 0, 0);
    report("lda, from ARMv8-M", ATTEMPT(".inst.w 0xE8D00FAF", 0, 0));

    say("-- a branch that clears the Thumb bit");
    // QEMU reports a target that is not word-aligned as a different fault; see manual/core.c.
    TRY("bx r12; .balign 4", 0, 0);
    say("stacked T=%d", (fault.xpsr & XPSR_T) != 0);
    TRY("push {r12}; pop {pc}; .balign 4", 0, 0);

    say("-- division by zero");
    TRY("udiv r0, r0, r1", 7, 0);
    TRY("sdiv r0, r0, r1", 7, 0);
    CCR |= CCR_DIV_0_TRP;
    barrier();
    // Without the ISB, QEMU stacks a stale r0.
    TRY("isb; udiv r0, r0, r1", 7, 0);
    TRY("isb; sdiv r0, r0, r1", 7, 0);
    TRY("sdiv r0, r0, r1", 0x80000000, -1);
    TRY("cmp r0, r0; it ne; udivne r0, r0, r1", 7, 0);
    CCR &= ~CCR_DIV_0_TRP;
}

static void bus_faults(void) {
    say("-- addresses with nothing behind them");
    TRY("ldr r0, [r1]", 5, NOWHERE);
    TRY("ldrb r0, [r1, #3]", 5, NOWHERE);
    TRY("ldr r1, [r0, #4]!", NOWHERE, 0);
    TRY("ldr r1, [r0], #4", NOWHERE, 0);
    TRY("ldrd r0, r1, [r1, #8]", 5, NOWHERE);
    TRY("ldm r0!, {r1, r2}", NOWHERE, 0);
    // The manual lets a store's fault be precise or not. It is precise here, as on a chip whose write buffer is off.
    TRY("str r0, [r1]", 5, NOWHERE);
    TRY("stm r0!, {r1, r2}", NOWHERE, 0);
    TRY("tbb [r1, r0]", 5, NOWHERE);
    TRY("pld [r1]", 5, NOWHERE);
    TRY("blx r1", 0, NOWHERE | 1);

    say("-- the System Control Space without privilege");
    TRY(DROP_PRIVILEGE "ldr r0, [r1]", 5, &CPUID);
    TRY(DROP_PRIVILEGE "str r0, [r1]", 0x100, &VTOR);
    say("VTOR=%x", VTOR);
    TRY("ldrt r0, [r1]", 5, &SYST_RVR);
}

static void execute_never(void) {
    say("-- code in regions that the default map marks XN");
    TRY("blx r1", 0, 0x40000001);
    TRY("blx r1", 0, 0xA0000001);
    TRY("blx r1", 0, 0xE000E001);
    say("-- EXC_RETURN is only an address in Thread mode");
    TRY("bx r1", 0, RETURN_TO_THREAD_MSP);
}

void IRQ0_Handler(void) {
    TRY("udf #0", 0, 0);
    say("EXC_RETURN=%08x stacked IPSR=%u SHCSR=%08x", fault.exc_return, fault.xpsr & XPSR_IPSR, fault.shcsr);
}

static void escalation(void) {
    say("-- a disabled fault escalates");
    SHCSR = 0;
    TRY("udf #0", 0, 0);
    TRY("ldr r0, [r1]", 5, NOWHERE);
    TRY("blx r1", 0, 0x40000001);
    SHCSR = SHCSR_FAULTS_ENABLED;

    say("-- so does one that is masked");
    mask_interrupts();
    TRY("udf #0", 0, 0);
    TRY("svc #0", 0, 0);
    unmask_interrupts();
    SHPR(USAGEFAULT) = 0x80;
    MSR(basepri, 0x80);
    TRY("udf #0", 0, 0);
    MSR(basepri, 0xA0);
    TRY("udf #0", 0, 0);
    MSR(basepri, 0);

    for (int priority = 0x60; priority <= 0xA0; priority += 0x20) {
        say("-- a UsageFault of priority 80 in a handler of priority %x", priority);
        enable_irq(0, priority);
        pend_irqs(BIT(0));
    }
}

// Leaves the status bits of two faults behind, which the usual handler would clear.
HANDLER(skip_instruction) { frame->pc += 2; }

static void status_registers(void) {
    say("-- status bits are sticky, and cleared by writing ones");
    static vector table[IRQ0] ALIGNED(256) = {[BUSFAULT] = skip_instruction, [USAGEFAULT] = skip_instruction};
    VTOR = (uint32_t)table;
    barrier();
    ATTEMPT("udf #0; ldr r0, [r1]", 0, NOWHERE);
    volatile uint8_t *bfsr = (volatile uint8_t *)&CFSR + 1;
    volatile uint16_t *ufsr = (volatile uint16_t *)&CFSR + 1;
    say("CFSR=%08x BFSR=%02x UFSR=%04x BFAR=%08x", CFSR, *bfsr, *ufsr, BFAR);
    CFSR = 0;
    *bfsr = 0x80;
    say("CFSR=%08x", CFSR);
    *ufsr = 0xFFFF;
    say("CFSR=%08x", CFSR);
}

int main(void) {
    SHCSR = SHCSR_FAULTS_ENABLED;
    usage_faults();
    bus_faults();
    execute_never();
    escalation();
    status_registers();
    return 0;
}
