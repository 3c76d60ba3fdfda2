// One virtual minute asleep between ticks of 1 kHz.
#include "benchmark.h"
#include "mps2.h"

#ifndef SLEEP
#define SLEEP "wfi"
#endif

static volatile uint32_t ticks;

void SysTick_Handler(void) { ticks++; }

static uint32_t work(void) {
    SYST_RVR = CORE_HZ / 1000 - 1;
    SYST_CSR = SYST_CLKSOURCE | SYST_TICKINT | SYST_ENABLE;
    while (ticks < 60000) __asm__ volatile(SLEEP);
    return 0;
}
