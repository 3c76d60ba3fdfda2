// The event register and the ways to sleep, which QEMU does not model. Sections are those of the ARMv7-M
// Architecture Reference Manual.
#include "mps2.h"

static volatile int handled;

void SVC_Handler(void) {}

void IRQ8_Handler(void) { stop_timer(TIMER0); }

void IRQ9_Handler(void) { stop_timer(TIMER1); }

void SysTick_Handler(void) {
    if (++handled == 5) SYST_CSR = SCR = 0;
}

static uint32_t began;

// Timer 0 interrupts after 1 ms and timer 1, which is more urgent, after 2 ms. The event register is left clear.
static void set_alarms(void) {
    stop_timer(TIMER0), stop_timer(TIMER1);
    NVIC_ICPR = ~0u;
    ASM("sev; wfe");
    began = FPGAIO->counter;
    start_timer(TIMER0, MILLISECOND), start_timer(TIMER1, 2 * MILLISECOND);
}

#define MILLISECONDS_IN(code) (set_alarms(), ({ ASM(code); }), (FPGAIO->counter - began) / MILLISECOND)

int main(void) {
    enable_irq(TIMER0_IRQ, 0x80);
    enable_irq(TIMER1_IRQ, 0x40);

    expect("B1.5.18: WFE sleeps until an interrupt", MILLISECONDS_IN("wfe"), 1);
    expect("B1.5.18: not after SEV", MILLISECONDS_IN("sev; wfe"), 0);
    expect("B1.5.18: the event register holds one event", MILLISECONDS_IN("sev; sev; wfe; wfe"), 1);
    expect("B1.5.18: an exception return sets it", MILLISECONDS_IN("svc #0; wfe"), 0);
    expect("A7.3: a SEV whose condition fails does not", MILLISECONDS_IN("cmp r0, r0; it ne; sevne; wfe"), 1);
    expect("A7.3: one whose condition passes does", MILLISECONDS_IN("cmp r0, r0; itt eq; seveq; wfeeq"), 0);
    expect("B1.5.19: WFI ignores it", MILLISECONDS_IN("sev; wfi"), 1);

    MSR(basepri, 0x80);
    expect("B1.5.19: an interrupt that BASEPRI masks does not end WFI", MILLISECONDS_IN("wfi"), 2);
    expect("B1.5.18: nor WFE", MILLISECONDS_IN("wfe"), 2);
    SCR = SCR_SEVONPEND;
    expect("B1.5.18: with SEVONPEND it does", MILLISECONDS_IN("wfe"), 1);
    expect("B1.5.18: once, as it becomes pending", MILLISECONDS_IN("wfe; wfe"), 2);
    MSR(basepri, 0);

    NVIC_ICER = BIT(TIMER0_IRQ);
    expect("B1.5.18: so does one that is disabled", MILLISECONDS_IN("wfe"), 1);
    stop_timer(TIMER0), stop_timer(TIMER1);

    SCR = SCR_SLEEPONEXIT;
    SYST_RVR = MILLISECOND - 1;
    SYST_CSR = SYST_CLKSOURCE | SYST_TICKINT | SYST_ENABLE;
    while (handled == 0) {}
    expect("B1.5.17: with SLEEPONEXIT, Thread mode waits until a handler clears it", handled, 5);
    return verdict();
}
