// SysTick: its registers, COUNTFLAG, both clock sources and its exception.
#include "runtime.h"

static volatile int ticks, limit;

void SysTick_Handler(void) {
    if (++ticks == limit) {
        SYST_CSR = 0;
        ICSR = ICSR_PENDSTCLR;
    }
}

static void count_ticks(const char *clock, uint32_t source, uint32_t reload) {
    ticks = 0, limit = 5;
    SYST_RVR = reload;
    SYST_CVR = 0;
    SYST_CSR = source | SYST_TICKINT | SYST_ENABLE;
    SLEEP_UNTIL(ticks == limit);
    say("%d ticks of the %s clock woke the core", ticks, clock);
}

int main(void) {
    say("after reset: CSR=%x CALIB=%08x", SYST_CSR, SYST_CALIB);
    SYST_RVR = ~0u;
    SYST_CVR = 1234;
    say("RVR has 24 bits, and any write clears CVR: RVR=%x CVR=%x", SYST_RVR, SYST_CVR);

    SYST_CSR = SYST_CLKSOURCE | SYST_ENABLE;
    uint32_t first, second;
    while ((first = SYST_CVR) == 0) {}
    while ((second = SYST_CVR) == first) {}
    SYST_CSR = SYST_CLKSOURCE;
    say("it reloads, then counts down: %d", second < first);
    first = SYST_CVR;
    for (volatile int i = 0; i < 1000; i++) {}
    say("it holds its value while disabled: %d", SYST_CVR == first);

    SYST_RVR = 2500;
    SYST_CVR = 0;
    SYST_CSR = SYST_CLKSOURCE | SYST_ENABLE;
    while (!(SYST_CSR & SYST_COUNTFLAG)) {}
    say("polling sees COUNTFLAG; without TICKINT nothing pends: %d", !(ICSR & ICSR_PENDSTSET));

    mask_interrupts();
    for (int by_write = 0; by_write <= 1; by_write++) {
        SYST_CSR = SYST_CLKSOURCE | SYST_TICKINT | SYST_ENABLE;
        while (!(ICSR & ICSR_PENDSTSET)) {}
        SYST_CSR = SYST_CLKSOURCE;
        write_icsr(ICSR_PENDSTCLR);
        if (by_write) SYST_CVR = 0;
        first = SYST_CSR;
        say("%s clears COUNTFLAG: CSR=%x, then %x", by_write ? "writing CVR" : "reading CSR", first, SYST_CSR);
    }
    unmask_interrupts();

    count_ticks("core", SYST_CLKSOURCE, 25000 - 1);
    count_ticks("reference", 0, 1000 - 1);
    return 0;
}
