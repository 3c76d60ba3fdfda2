// A watchdog that is never fed: its first timeout is an NMI, and its second resets the board.
#include "mps2.h"

void NMI_Handler(void) { say("the watchdog barks"); }

int main(void) {
    WATCHDOG->load = 10 * MILLISECOND;
    WATCHDOG->control = WATCHDOG_IRQ | WATCHDOG_RESET;
    for (;;) ASM("wfi");
}
