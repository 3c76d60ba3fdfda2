// The NVIC: enable and pending bits, priorities and their grouping, nesting and tail-chaining.
#include "runtime.h"

// What each interrupt's handler pends, once.
static uint32_t pends[4];
static uint32_t last_frame;

HANDLER(IRQ0_Handler) {
    uint32_t irq = MRS(ipsr) - IRQ0, mask = pends[irq];
    say("  %u begins: active=%x pending=%x over=%u EXC_RETURN=%08x%s", irq, NVIC_IABR, NVIC_ISPR,
        frame->xpsr & XPSR_IPSR, exc_return, (uint32_t)frame == last_frame ? ", same frame" : "");
    last_frame = (uint32_t)frame;
    pends[irq] = 0;
    pend_irqs(mask);
    if (mask) say("  %u ends: ICSR=%08x", irq, ICSR);
}

void IRQ1_Handler(void) __attribute__((alias("IRQ0_Handler")));
void IRQ2_Handler(void) __attribute__((alias("IRQ0_Handler")));
void IRQ3_Handler(void) __attribute__((alias("IRQ0_Handler")));

// Each byte of `priorities` belongs to one interrupt, the lowest to IRQ 0.
static void run(const char *title, uint32_t priorities, uint32_t pending) {
    say("%s", title);
    last_frame = 0;
    REG(&NVIC_IPR(0)) = priorities;
    pend_irqs(pending);
}

static void registers(void) {
    NVIC_ISER = 0x80000005;
    NVIC_ISER = 0x00000002;
    NVIC_ICER = 0x00000004;
    say("enabled: ISER=%08x ICER=%08x", NVIC_ISER, NVIC_ICER);
    NVIC_ICER = ~0u;
    pend_irqs(0x6);
    NVIC_ICPR = 0x2;
    say("a disabled interrupt stays pending: ISPR=%x ICPR=%x ICSR=%08x", NVIC_ISPR, NVIC_ICPR, ICSR & ~ICSR_RETTOBASE);
    say("until it is enabled");
    enable_irq(2, 0);

    REG(&NVIC_IPR(4)) = 0x20406080;
    NVIC_IPR(5) = 0xE0;
    REG16(&NVIC_IPR(6)) = 0xA0C0;
    say("priorities by word, byte and halfword: %08x %02x %04x", REG(&NVIC_IPR(4)), NVIC_IPR(4), REG16(&NVIC_IPR(6)));

    (&NVIC_ISER)[1] = ~0u;
    NVIC_IPR(100) = 0xE0;
    say("interrupts that do not exist: ICTR=%x ISER1=%x IPR100=%x", ICTR, (&NVIC_ISER)[1], NVIC_IPR(100));

    AIRCR = AIRCR_PRIGROUP(5);
    say("AIRCR without its key: %08x", AIRCR);
    AIRCR = AIRCR_VECTKEY | AIRCR_PRIGROUP(5);
    say("AIRCR with its key: %08x", AIRCR);
    AIRCR = AIRCR_VECTKEY;
}

int main(void) {
    registers();
    NVIC_ISER = 0xF;

    run("equal priorities run in order of number, tail-chained", 0x40404040, 0xF);
    run("the lowest priority value runs first", 0x20804060, 0xF);

    pends[0] = BIT(1), pends[1] = BIT(2), pends[2] = BIT(3);
    run("more urgent interrupts nest", 0x20406080, BIT(0));

    pends[0] = BIT(1) | BIT(2);
    run("equal and less urgent ones wait", 0x00604040, BIT(0));

    pends[0] = BIT(0);
    run("an interrupt can be active and pending", 0, BIT(0));

    pends[0] = BIT(1), pends[1] = BIT(2) | BIT(3);
    run("tail-chaining over a preempted handler", 0x80402060, BIT(0));

    AIRCR = AIRCR_VECTKEY | AIRCR_PRIGROUP(5);
    pends[0] = BIT(1) | BIT(2);
    run("PRIGROUP 5: a subpriority does not preempt, a group does", 0x00204060, BIT(0));
    run("PRIGROUP 5: subpriority orders what is pending", 0x40406060, 0xF);

    AIRCR = AIRCR_VECTKEY | AIRCR_PRIGROUP(7);
    pends[0] = BIT(1) | BIT(2);
    run("PRIGROUP 7: nothing preempts", 0x000020E0, BIT(0));
    return 0;
}
