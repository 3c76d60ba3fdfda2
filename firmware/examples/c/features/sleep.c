// WFI, WFE and SEV. QEMU never sleeps in WFE or on exit from a handler, so manual/events.c has the rest.
#include "mps2.h"

static volatile int interrupts;

void IRQ8_Handler(void) {
    stop_timer(TIMER0);
    interrupts++;
}

int main(void) {
    enable_irq(TIMER0_IRQ, 0x80);

    start_timer(TIMER0, MILLISECOND);
    SLEEP_UNTIL(interrupts == 1);
    say("an interrupt ends WFI");

    mask_interrupts();
    start_timer(TIMER0, MILLISECOND);
    ASM("wfi");
    say("so does one that PRIMASK holds back: handled=%d pending=%x", interrupts, NVIC_ISPR);
    ASM("wfi");
    say("while it is pending, WFI does not sleep");
    unmask_interrupts();
    say("handled=%d", interrupts);

    start_timer(TIMER0, MILLISECOND);
    while (interrupts < 3) ASM("wfe");
    say("an interrupt ends a loop around WFE");

    ASM("sev; wfe; sev; wfe.w; yield; nop.w");
    say("WFE after SEV does not sleep");

    ASM("cmp r0, r0; itt ne; wfine; wfene");
    say("nor does a hint whose condition fails");
    return 0;
}
