// Periods and transfer times in core cycles, which QEMU takes from the host or leaves out. SysTick's are from the
// ARMv7-M Architecture Reference Manual, the FPGA's from AN386, and the others from the Cortex-M System Design
// Kit's Technical Reference Manual.
#include "mps2.h"

// The mean cycles from one pass of the code to the next, over enough passes to hide the time that polling takes.
#define PERIOD(...)                                   \
    ({                                                \
        uint32_t start = 0;                           \
        for (int i = -2; i < 100; i++) {              \
            if (i == 0) start = DWT_CYCCNT;           \
            __VA_ARGS__;                              \
        }                                             \
        (DWT_CYCCNT - start + 50) / 100;              \
    })
#define AWAIT(condition) while (!(condition)) {}

static void systick(void) {
    SYST_RVR = 999;
    SYST_CSR = SYST_CLKSOURCE | SYST_ENABLE;
    expect("B3.3.1: SysTick's period is RVR + 1", PERIOD(AWAIT(SYST_CSR & SYST_COUNTFLAG)), 1000);
    SYST_RVR = 9;
    SYST_CSR = SYST_ENABLE;
    expect("B3.3.6: its reference clock is 1 MHz, as CALIB says", PERIOD(AWAIT(SYST_CSR & SYST_COUNTFLAG)), 250);
    SYST_RVR = 0;
    AWAIT(SYST_CVR == 0);
    (void)SYST_CSR;
    for (volatile int i = 0; i < 1000; i++) {}
    expect("B3.3.1: with RVR 0 it stops at the next wrap", SYST_CSR & SYST_COUNTFLAG, 0);
}

static void timers(void) {
    start_timer(TIMER0, 1000);
    expect("a timer's period is RELOAD + 1", PERIOD(AWAIT(TIMER0->interrupt) TIMER0->interrupt = 1), 1000);
    stop_timer(TIMER0);

    static const uint32_t prescalers[][2] = {{0, 1}, {DUAL_DIV16, 16}, {DUAL_DIV256, 256}};
    for (size_t i = 0; i < COUNT(prescalers); i++) {
        DUALTIMER->control = DUAL_PERIODIC | prescalers[i][0];
        DUALTIMER->load = 1024 / prescalers[i][1] - 1;
        DUALTIMER->control |= DUAL_ENABLE;
        expect("the dual timer's is (LOAD + 1) times its prescaler",
               PERIOD(AWAIT(DUALTIMER->ris) DUALTIMER->intclr = 0), 1024);
    }
    DUALTIMER->control = 0;

    FPGAIO->prescale = 499;
    expect("the FPGA counter's is PRESCALE + 1", PERIOD(uint32_t n = FPGAIO->counter; AWAIT(FPGAIO->counter != n)), 500);
}

static void serial(void) {
    UART1->bauddiv = 100;
    UART1->data = 'a';
    expect("a disabled transmitter keeps its byte", UART1->state, UART_TX);
    UART1->ctrl = UART_TX_ENABLE;
    expect("a frame is ten bits of BAUDDIV cycles", PERIOD(uart_put(UART1, 'b')), 1000);
    expect("waiting for room overruns nothing", UART1->state & UART_TX_OVERRUN, 0);

    UART1->ctrl |= UART_TX_OVERRUN_IRQ;
    for (int i = 0; i < 3; i++) UART1->data = 'c';
    expect("a write to a full buffer is an overrun", UART1->state, UART_TX | UART_TX_OVERRUN);
    expect("which interrupts", NVIC_ISPR >> UART_OVERRUN_IRQ & 1, 1);
    UART1->interrupts = UART_TX_OVERRUN;
    expect("until it is cleared", UART1->state & UART_TX_OVERRUN, 0);
}

static volatile uint32_t barked;

void NMI_Handler(void) {
    barked = DWT_CYCCNT;
    WATCHDOG->control = 0;
}

static void watchdog_timeout(void) {
    WATCHDOG->load = 10000;
    WATCHDOG->control = WATCHDOG_IRQ | WATCHDOG_RESET;
    uint32_t fed;
    for (int i = 0; i < 5; i++) {
        fed = DWT_CYCCNT;
        WATCHDOG->intclr = 0;
        AWAIT(DWT_CYCCNT - fed > 9000);
    }
    expect("a watchdog that is fed stays quiet", barked, 0);
    AWAIT(barked);
    expect("and otherwise interrupts after LOAD cycles, in hundreds", (barked - fed) / 100, 100);
}

int main(void) {
    DEMCR = DEMCR_TRCENA;
    DWT_CTRL |= DWT_CYCCNTENA;
    systick();
    timers();
    serial();
    watchdog_timeout();
    return verdict();
}
