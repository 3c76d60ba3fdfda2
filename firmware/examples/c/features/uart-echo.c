// Receives on UART0, one line by polling and the next by interrupts, and sends each back in capitals.
#include "mps2.h"

static volatile int lines;

static void echo(char c) {
    uart_put(UART0, c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
    lines += c == '\n';
}

void IRQ0_Handler(void) {
    UART0->interrupts = UART_RX;
    while (lines < 2 && UART0->state & UART_RX) echo(UART0->data);
}

int main(void) {
    start_uart(UART0, UART_TX_ENABLE | UART_RX_ENABLE | UART_RX_IRQ);
    // QEMU looks for input only when something wakes its main loop.
    SYST_RVR = MILLISECOND;
    SYST_CSR = SYST_CLKSOURCE | SYST_ENABLE;

    while (lines < 1) {
        if (UART0->state & UART_RX) echo(UART0->data);
    }
    enable_irq(UART0_RX_IRQ, 0);
    SLEEP_UNTIL(lines == 2);
    say("overrun: %d", (UART0->state & UART_RX_OVERRUN) != 0);
    return 0;
}
