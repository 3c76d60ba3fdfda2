// The CMSDK timers and dual timer. manual/board-timing.c checks their periods.
#include "mps2.h"

static volatile int count[3];

static void tick(timer *t, volatile int *n) {
    t->interrupt = 1;
    if (++*n == 3) stop_timer(t);
}

void IRQ8_Handler(void) { tick(TIMER0, &count[0]); }
void IRQ9_Handler(void) { tick(TIMER1, &count[1]); }

void IRQ10_Handler(void) {
    say("  dual timer interrupt: MIS=%x,%x", DUALTIMER[0].mis, DUALTIMER[1].mis);
    DUALTIMER[0].intclr = DUALTIMER[1].intclr = 0;
    count[2]++;
}

static bool counts_down(volatile uint32_t *value) {
    uint32_t first = *value, second;
    while ((second = *value) == first) {}
    return second < first;
}

static void simple_timers(void) {
    show_ids("timer", TIMER0);
    TIMER0->reload = 1234;
    say("writing RELOAD sets VALUE too: %u", TIMER0->value);
    TIMER0->value = ~0u;
    say("writing VALUE leaves RELOAD: %x %u", TIMER0->value, TIMER0->reload);
    TIMER0->ctrl = TIMER_ENABLE;
    say("it counts down: %d", counts_down(&TIMER0->value));
    TIMER0->ctrl = 0;
    uint32_t held = TIMER0->value;

    start_timer(TIMER1, MILLISECOND);
    while (!TIMER1->interrupt) {}
    TIMER1->ctrl = TIMER_IRQ;
    say("a stopped timer holds its value: %d", TIMER0->value == held);
    NVIC_ICPR = ~0u;
    say("the interrupt is a level: ISPR=%x", NVIC_ISPR);
    stop_timer(TIMER1);
    say("it stays pending when the line falls: ISPR=%x", NVIC_ISPR);
    NVIC_ICPR = ~0u;

    NVIC_ISER = BIT(TIMER0_IRQ) | BIT(TIMER1_IRQ);
    start_timer(TIMER0, 20 * MILLISECOND);
    start_timer(TIMER1, 30 * MILLISECOND);
    SLEEP_UNTIL(count[0] >= 3 && count[1] >= 3);
    say("both reload and interrupt again");
}

static void dual_timer(void) {
    show_ids("dual timer", DUALTIMER);
    dualtimer *a = &DUALTIMER[0], *b = &DUALTIMER[1];
    say("after reset: LOAD=%x CONTROL=%x RIS=%x", a->load, a->control, a->ris);

    a->control = DUAL_32_BIT | DUAL_PERIODIC;
    a->load = 0x12345678;
    a->bgload = 0x1000;
    say("BGLOAD leaves the count alone: LOAD=%x VALUE=%x BGLOAD=%x", a->load, a->value, a->bgload);
    a->control |= DUAL_ENABLE | DUAL_DIV16;
    say("it counts down: %d", counts_down(&a->value));
    a->control = 0;

    NVIC_ISER = BIT(DUALTIMER_IRQ);
    for (int i = 0; i < 2; i++) {
        DUALTIMER[i].control = DUAL_32_BIT | DUAL_PERIODIC | DUAL_ONE_SHOT | DUAL_IRQ;
        DUALTIMER[i].load = MILLISECOND;
        DUALTIMER[i].control |= DUAL_ENABLE;
        SLEEP_UNTIL(count[2] == i + 1);
        say("one-shot %d stops at %u", i + 1, DUALTIMER[i].value);
    }
    b->load = MILLISECOND;
    SLEEP_UNTIL(count[2] == 3);
    say("writing LOAD starts it again");

    a->control = DUAL_32_BIT;
    a->load = 100;
    a->control |= DUAL_ENABLE;
    while (!a->ris || a->value <= 100) {}
    say("free-running, it wraps: top bits %x; masked: RIS=%x MIS=%x", a->value >> 28, a->ris, a->mis);

    b->control = DUAL_PERIODIC;
    b->load = 1000;
    b->control |= DUAL_ENABLE | DUAL_DIV256;
    for (int i = 0; i < 2; i++) {
        while (!b->ris) {}
        b->intclr = 0;
    }
    say("periodic, it reloads: %d", b->value <= 1000);
}

int main(void) {
    simple_timers();
    dual_timer();
    return 0;
}
