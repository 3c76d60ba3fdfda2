// The CMSDK watchdog: its lock, and its interrupt, which the board wires to NMI. endings/watchdog-reset.c lets it bite.
#include "mps2.h"

static volatile int barks;

void NMI_Handler(void) {
    say("NMI: RIS=%x MIS=%x", WATCHDOG->ris, WATCHDOG->mis);
    WATCHDOG->load = ~0u;
    WATCHDOG->intclr = 0;
    say("cleared: RIS=%x", WATCHDOG->ris);
    barks++;
}

int main(void) {
    show_ids("watchdog", WATCHDOG);
    say("after reset: LOAD=%x CONTROL=%x RIS=%x LOCK=%x", WATCHDOG->load, WATCHDOG->control, WATCHDOG->ris,
        WATCHDOG->lock);

    WATCHDOG->lock = 0;
    WATCHDOG->load = 5;
    WATCHDOG->control = WATCHDOG_IRQ;
    say("locked: LOCK=%x LOAD=%x CONTROL=%x", WATCHDOG->lock, WATCHDOG->load, WATCHDOG->control);
    WATCHDOG->lock = WATCHDOG_KEY;

    WATCHDOG->load = 100u * CORE_HZ;
    WATCHDOG->control = WATCHDOG_IRQ | WATCHDOG_RESET;
    while (WATCHDOG->value > 100u * CORE_HZ - 10 * MILLISECOND) {}
    say("unlocked, it counts down: LOCK=%x CONTROL=%x", WATCHDOG->lock, WATCHDOG->control);

    WATCHDOG->control = WATCHDOG_IRQ;
    for (int i = 1; i <= 2; i++) {
        WATCHDOG->load = 20 * MILLISECOND;
        while (barks < i) {}
    }
    return 0;
}
