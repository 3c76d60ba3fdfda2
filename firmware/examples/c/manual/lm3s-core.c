// What the LM3S6965 has and QEMU 7.2's model of it lacks: three priority bits, and bus faults. Sections are those
// of the ARMv7-M Architecture Reference Manual.
#include "fault.h"

enum { SRAM_END = 0x20010000, VECTTBL = BIT(1) };

static uint32_t process_stack[256] ALIGNED(8);
static volatile uint32_t hfsr, pending;

static void unreadable_vector(void) {
    hfsr = HFSR;
    pending = NVIC_ISPR;
    NVIC_ICPR = ~0u;
}

// The table goes where the main stack began, so that only its first 32 entries are in memory.
static void table_at_end_of_memory(void) {
    vector *table = (vector *)SRAM_END - 32;
    MSR(msp, table);
    table[HARDFAULT] = unreadable_vector;
    VTOR = (uint32_t)table;
    enable_irq(16, 0);
    pend_irqs(BIT(16));
    expect("B1.5.14: a vector that cannot be read is a HardFault", hfsr & VECTTBL, VECTTBL);
    expect("B1.5.11: its interrupt stays pending", pending, BIT(16));
    exit(verdict());
}

int main(void) {
    NVIC_IPR(0) = SHPR(PENDSV) = 0xFF;
    MSR(basepri, 0xFF);
    expect("B1.5.4: an interrupt's priority keeps the bits that the chip has", NVIC_IPR(0), 0xE0);
    expect("B1.5.4: so does a system handler's", SHPR(PENDSV), 0xE0);
    expect("B1.4.3: and BASEPRI", MRS(basepri), 0xE0);

    SYST_CSR = 0;
    expect("B3.3.3: without a reference clock, CLKSOURCE stays set", SYST_CSR, SYST_CLKSOURCE);

    ATTEMPT("ldr r0, [r1]", 0, SRAM_END);
    expect("B3.2.18: a read past the end of SRAM is a bus fault", fault.exception ? fault.address : 0, SRAM_END);

    call_on_process_stack(table_at_end_of_memory, END(process_stack));
    return 1;
}
