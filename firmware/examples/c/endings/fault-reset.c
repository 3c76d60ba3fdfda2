// A fault whose handler resets the chip, after which the program runs well for ever.
#include "runtime.h"

static volatile uint32_t boots NOINIT;

void HardFault_Handler(void) { system_reset(); }
void SysTick_Handler(void) {}

int main(void) {
    if (boots++ == 0) ASM("udf #0");
    SYST_RVR = 25000 - 1;
    SYST_CSR = SYST_CLKSOURCE | SYST_TICKINT | SYST_ENABLE;
    for (;;) ASM("wfi");
}
