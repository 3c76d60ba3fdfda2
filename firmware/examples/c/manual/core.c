// Where QEMU departs from the ARMv7-M Architecture Reference Manual, whose sections are cited.
#include "fault.h"

enum { IACCVIOL = BIT(0), DACCVIOL = BIT(1), PRECISERR = BIT(9), INVSTATE = BIT(17) };

static volatile uint32_t seen;

void NMI_Handler(void) {
    ASM("cpsid f");
    MSR(faultmask, 1);
    seen = MRS(faultmask);
}

void SVC_Handler(void) { seen = FPCCR; }

// Leaves BFARVALID set, and no fault taken.
static void probe_nowhere(void) { ATTEMPT("cpsid f; ldr r0, [r1]; str r0, [r1]; cpsie f", 0, NOWHERE); }

static void mpu(void) {
    static uint32_t area[64] ALIGNED(256);
    area[7] = 0xBF00BF00;  // nop; nop
    area[8] = 0x47704770;  // bx lr
    mpu_region(0, &area[8], 32, RASR_FULL | RASR_XN);
    mpu_control(MPU_ENABLE | MPU_PRIVDEFENA);
    ATTEMPT("blx r1", 0, (uint32_t)&area[7] | 1);
    expect("B3.5.3: code that runs on into an XN region faults", fault.exception ? fault.cfsr : 0, IACCVIOL);
    expect("B3.5.3: at the region's first instruction", fault.pc, (uint32_t)&area[8]);

    mpu_region(0, area, sizeof area, RASR_READ_ONLY | RASR_SRD(1));
    ATTEMPT("str r0, [r1]; str r0, [r1, #32]", 0, area);
    expect("B3.5.9: a disabled subregion does not open the next", fault.exception, MEMMANAGE);
    ATTEMPT("str r0, [r1, #30]", 0, area);
    expect("B3.5.3: an unaligned store is checked in both regions", fault.exception ? fault.cfsr & 0x7F : 0, DACCVIOL);
    expect("Cortex-M4 TRM, 4.1: BFAR is the same register as MMFAR", BFAR, fault.address);
    probe_nowhere();
    ATTEMPT("str r0, [r1, #32]", 0, area);
    expect("Cortex-M4 TRM, 4.1: so only one of them is valid", fault.cfsr & (CFSR_MMARVALID | CFSR_BFARVALID), CFSR_MMARVALID);
    mpu_control(0);
}

int main(void) {
    SHCSR = SHCSR_FAULTS_ENABLED;
    expect("B3.2.3: CPUID names an Arm Cortex-M4", CPUID & 0xFF0FFFF0, 0x410FC240);
    expect("B4.7.2: MVFR0 describes single precision", REG(0xE000EF40), 0x10110021);
    expect("DWT_PCSR holds the address of a recent instruction", REG(0xE000101C) - (uint32_t)main < 256, 1);

    ATTEMPT(".balign 4; bx r12", 0, 0);
    expect("B1.4.2: a clear Thumb bit is INVSTATE at any halfword", fault.cfsr, INVSTATE);

    write_icsr(ICSR_NMIPENDSET);
    expect("B5.2.1, B5.2.3: NMI cannot set FAULTMASK", seen, 0);
    ASM("cpsie f");

    CCR |= CCR_BFHFNMIGN;
    barrier();
    probe_nowhere();
    expect("B3.2.8: BFHFNMIGN ignores data bus faults at priority -1", fault.exception, 0);
    expect("B1.5.15: but sets PRECISERR and BFARVALID", CFSR, PRECISERR | CFSR_BFARVALID);
    expect("B1.5.15: and BFAR", BFAR, NOWHERE);
    CFSR = ~0u;

    mpu();

    enable_fpu();
    SHPR(SVCALL) = 0x80;
    ASM("vmov s0, r0; svc #0");
    expect("B3.2.21: FPCCR has LSPACT, THREAD and three ready bits", seen, 0xC0000079);
    return verdict();
}
