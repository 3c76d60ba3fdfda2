// The peripherals of mps2-an386, from Application Note AN386 and the Cortex-M System Design Kit's Technical
// Reference Manual (DDI 0479).
#pragma once

#include "runtime.h"

enum { CORE_HZ = 25000000, MILLISECOND = CORE_HZ / 1000 };
enum { UART0_RX_IRQ = 0, UART0_TX_IRQ = 1, TIMER0_IRQ = 8, TIMER1_IRQ, DUALTIMER_IRQ, UART_OVERRUN_IRQ = 12 };

typedef volatile struct { uint32_t data, state, ctrl, interrupts, bauddiv; } uart;
#define UART0 ((uart *)0x40004000)
#define UART1 ((uart *)0x40005000)
#define UART2 ((uart *)0x40006000)
#define UART3 ((uart *)0x40007000)
#define UART4 ((uart *)0x40009000)
enum { UART_TX = 1, UART_RX = 2, UART_TX_OVERRUN = 4, UART_RX_OVERRUN = 8 };  // state and interrupts
enum { UART_TX_ENABLE = 1, UART_RX_ENABLE = 2, UART_TX_IRQ = 4, UART_RX_IRQ = 8, UART_TX_OVERRUN_IRQ = 16 };
enum { UART_DIVIDER = CORE_HZ / 115200 };

typedef volatile struct { uint32_t ctrl, value, reload, interrupt; } timer;
#define TIMER0 ((timer *)0x40000000)
#define TIMER1 ((timer *)0x40001000)
enum { TIMER_ENABLE = 1, TIMER_IRQ = 8 };

typedef volatile struct { uint32_t load, value, control, intclr, ris, mis, bgload, reserved; } dualtimer;
#define DUALTIMER ((dualtimer *)0x40002000)
enum {
    DUAL_ONE_SHOT = 1, DUAL_32_BIT = 2, DUAL_DIV16 = 4, DUAL_DIV256 = 8,
    DUAL_IRQ = 0x20, DUAL_PERIODIC = 0x40, DUAL_ENABLE = 0x80,
};

typedef volatile struct { uint32_t load, value, control, intclr, ris, mis, reserved[762], lock; } watchdog;
#define WATCHDOG ((watchdog *)0x40008000)
enum { WATCHDOG_IRQ = 1, WATCHDOG_RESET = 2, WATCHDOG_KEY = 0x1ACCE551 };

typedef volatile struct { uint32_t led, reserved0, button, reserved1, clk1hz, clk100hz, counter, prescale, pscntr; } fpgaio;
#define FPGAIO ((fpgaio *)0x40028000)

typedef volatile struct { uint32_t cfg[5], reserved[35], data_return, data_out, control, status; } scc;
#define SCC ((scc *)0x4002F000)

// Prints the twelve identification registers that end a CMSDK peripheral's 4 KiB.
static inline void show_ids(const char *name, const volatile void *base) {
    uint32_t id[3] = {0};
    for (int i = 0; i < 12; i++) id[i / 4] |= REG((uint32_t)base + 0xFD0 + 4 * i) << 8 * (i % 4);
    say("%s: PID=%08x%08x CID=%08x", name, id[0], id[1], id[2]);
}

static inline void start_uart(uart *u, uint32_t ctrl) {
    u->bauddiv = UART_DIVIDER;
    u->ctrl = ctrl;
}

static inline void uart_put(uart *u, char c) {
    while (u->state & UART_TX) {}
    u->data = c;
}

static inline void uart_write(uart *u, const char *s) {
    while (*s) uart_put(u, *s++);
}

static inline void start_timer(timer *t, uint32_t period) {
    t->reload = t->value = period - 1;
    t->ctrl = TIMER_ENABLE | TIMER_IRQ;
}

static inline void stop_timer(timer *t) {
    t->ctrl = 0;
    t->interrupt = 1;
}
