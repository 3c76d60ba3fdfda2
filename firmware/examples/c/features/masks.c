// PRIMASK, BASEPRI and FAULTMASK: what each holds back, and who may change it.
#include "runtime.h"

static volatile uint32_t taken;
static void (*volatile in_handler)(void);

void IRQ0_Handler(void) {
    taken |= BIT(MRS(ipsr) - IRQ0);
    if (in_handler) in_handler();
}

void IRQ1_Handler(void) __attribute__((alias("IRQ0_Handler")));
void IRQ2_Handler(void) __attribute__((alias("IRQ0_Handler")));

static void show(const char *what) {
    say("%s: PRIMASK=%x BASEPRI=%02x FAULTMASK=%x taken=%x pending=%x", what, MRS(primask), MRS(basepri),
        MRS(faultmask), taken, NVIC_ISPR);
    taken = 0;
}

void NMI_Handler(void) { show("  NMI"); }

static void set_all_masks(void) {
    MSR(basepri, 0xC0);
    ASM("cpsid if");
}

static void raise_own_priority(void) {
    in_handler = NULL;
    NVIC_IPR(2) = 0x20;
    barrier();
    pend_irqs(BIT(1));
    show("  a handler that has raised its own priority");
    NVIC_IPR(2) = 0x80;
    barrier();
    show("  and lowered it again");
}

int main(void) {
    enable_irq(0, 0x00);
    enable_irq(1, 0x40);
    enable_irq(2, 0x80);
    show("after reset");

    mask_interrupts();
    pend_irqs(7);
    write_icsr(ICSR_NMIPENDSET);
    show("cpsid i");
    unmask_interrupts();
    show("cpsie i");

    MSR(primask, 0xFF);
    pend_irqs(7);
    show("msr primask, 0xff");
    MSR(primask, 0xFE);
    show("msr primask, 0xfe");

    ASM("cpsid f");
    pend_irqs(7);
    write_icsr(ICSR_NMIPENDSET);
    show("cpsid f, which a return from NMI does not clear");
    ASM("cpsie f; isb");
    show("cpsie f");

    MSR(basepri, 0x40);
    pend_irqs(7);
    show("BASEPRI holds back its own priority and below");
    MSR(basepri, 0x60);
    show("a higher value lets one more in");
    MSR(basepri_max, 0xA0);
    show("BASEPRI_MAX does not unmask");
    MSR(basepri_max, 0);
    show("nor with zero");
    MSR(basepri_max, 0x20);
    show("it masks more");
    MSR(basepri, 0);
    show("zero masks nothing");
    MSR(basepri_max, 0xE0);
    show("BASEPRI_MAX sets it from zero");

    AIRCR = AIRCR_VECTKEY | AIRCR_PRIGROUP(5);
    MSR(basepri, 0x60);
    pend_irqs(7);
    show("only BASEPRI's group counts");
    MSR(basepri, 0);
    AIRCR = AIRCR_VECTKEY;
    taken = 0;

    in_handler = set_all_masks;
    pend_irqs(BIT(0));
    show("an exception return clears FAULTMASK alone");
    MSR(basepri, 0);
    unmask_interrupts();

    in_handler = raise_own_priority;
    pend_irqs(BIT(2));
    return 0;
}
