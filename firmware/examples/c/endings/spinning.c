// Polls a flag that only a handler sets, with interrupts masked.
#include "mps2.h"

static volatile bool ready;

void IRQ8_Handler(void) { ready = true; }

int main(void) {
    mask_interrupts();
    enable_irq(TIMER0_IRQ, 0);
    start_timer(TIMER0, MILLISECOND);
    while (!ready) {}
    return 0;
}
