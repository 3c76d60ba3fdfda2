// The DWT's cycle counter and the ITM's stimulus ports, which QEMU lacks. Sections that begin with a letter are
// those of the ARMv7-M Architecture Reference Manual, and the rest those of the Cortex-M4 Technical Reference Manual.
#include "runtime.h"

// The cycles that a hundred more copies of some code take.
#define CYCLES(count, code)                                                                         \
    ({                                                                                              \
        uint32_t start, end;                                                                        \
        __asm__ volatile(".balign 4; ldr %0, [%2]; .rept " #count ";" code "; .endr; ldr %1, [%2]"  \
                         : "=&l"(start), "=l"(end) : "l"(&DWT_CYCCNT) : "r0", "cc");                \
        end - start;                                                                                \
    })
#define HUNDRED(code) (CYCLES(110, code) - CYCLES(10, code))

static void cycle_counter(void) {
    DEMCR = DEMCR_TRCENA;
    expect("C1.8.7: there is a cycle counter", DWT_CTRL & DWT_NOCYCCNT, 0);
    DWT_CYCCNT = 1234;
    expect("C1.8.3: it holds still until it is enabled", DWT_CYCCNT, 1234);
    DWT_CTRL |= DWT_CYCCNTENA;
    expect("3.3.1: ADD takes one cycle", HUNDRED("adds r0, #1"), 100);
    expect("3.3.1: MUL takes one cycle", HUNDRED("muls r0, r0"), 100);

    DWT_CYCCNT = -5;
    (void)CYCLES(10, "adds r0, #1");
    expect("C1.8.3: it wraps to zero", DWT_CYCCNT < 100, true);

    DWT_CTRL &= ~DWT_CYCCNTENA;
    expect("C1.8.3: it stops when it is disabled", CYCLES(10, "adds r0, #1"), 0);
}

static void stimulus_ports(void) {
    ITM_LAR = 0xC5ACCE55;
    ITM_TCR = ITM_ITMENA;
    ITM_TER = 0;
    REG8(ITM_STIM(0)) = '?';  // C1.7.4: a disabled port ignores writes
    ITM_TER = 1;
    uint32_t ready = REG(ITM_STIM(0));
    REG8(ITM_STIM(0)) = 'I';
    REG16(ITM_STIM(0)) = 'T' | 'M' << 8;
    REG(ITM_STIM(0)) = ' ' | 'o' << 8 | 'k' << 16 | '\n' << 24;
    expect("C1.7.3: an enabled port reads as ready", ready, 1);
}

// This gives up privilege, so it comes last.
static void privilege(void) {
    expect("11.3.1: TPIU_FFSR", REG(0xE0040300), 8);
    REG(0xE0000E40) = 0xFFFFFFF2;
    expect("10.3: ITM_TPR has four bits", REG(0xE0000E40), 2);
    MSR(control, CONTROL_NPRIV);
    barrier();
    ITM_TER = 0xFFFF;
    ITM_TCR = 0;
    expect("10.2: unprivileged code enables only the ports that it may use", ITM_TER, 0xFF);
    expect("10.2: and writes no other register", ITM_TCR, ITM_ITMENA);
}

int main(void) {
    cycle_counter();
    stimulus_ports();
    privilege();
    return verdict();
}
