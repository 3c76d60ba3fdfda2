// Prints a line every 10 ms and never ends, so only --for, --timeout, --expect or --fail-on stops it.
#include "mps2.h"

void SysTick_Handler(void) {
    static int ticks;
    say("tick %d", ++ticks);
}

int main(void) {
    SYST_RVR = 10 * MILLISECOND - 1;
    SYST_CSR = SYST_CLKSOURCE | SYST_TICKINT | SYST_ENABLE;
    for (;;) ASM("wfi");
}
