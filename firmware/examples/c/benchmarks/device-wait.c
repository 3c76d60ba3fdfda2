// Delays that watch a counter: the core's cycle counter, SysTick and a timer, in turn.
#include "device.h"

static uint32_t work(void) {
    DEMCR |= DEMCR_TRCENA, DWT_CTRL |= DWT_CYCCNTENA;
    SYST_RVR = 0xFFFFFF, SYST_CSR = SYST_ENABLE | SYST_CLKSOURCE;
    start_timer();
    for (int i = 0; i < 400; i++) {
        for (uint32_t start = DWT_CYCCNT; DWT_CYCCNT - start < 50000;) {}
        for (uint32_t start = SYST_CVR; ((start - SYST_CVR) & 0xFFFFFF) < 50000;) {}
        for (uint32_t start = microseconds(); microseconds() - start < 1000;) {}
    }
    return DWT_CYCCNT;
}
