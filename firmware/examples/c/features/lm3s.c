// lm3s6965evb as tutorials use it: a Cortex-M3 with flash, SRAM, the clock set-up, SysTick, a timer, GPIO and UART0.
#include "fault.h"

// From the LM3S6965 data sheet.
#define SYSCTL(offset) REG(0x400FE000 + (offset))
enum { DID0 = 0, DID1 = 4, DC0 = 8, RIS = 0x50, MISC = 0x58, RCC = 0x60, PLLCFG = 0x64, RCGC1 = 0x104 };
enum { PLL_LOCKED = BIT(6), RCC_BYPASS = BIT(11), RCC_PWRDN = BIT(13), RCC_USESYSDIV = BIT(22), RCC_SYSDIV = 23 };
#define UART(offset) REG(0x4000C000 + (offset))
enum { DR = 0, FR = 0x18, IBRD = 0x24, FBRD = 0x28, LCRH = 0x2C, CTL = 0x30, IFLS = 0x34, IM = 0x38, ICR = 0x44 };
enum { BUSY = BIT(3), RXFE = BIT(4), TXFF = BIT(5), RXIM = BIT(4), RTIM = BIT(6), UART0_IRQ = 5 };
#define TIMER(offset) REG(0x40030000 + (offset))
enum { CFG = 0, TAMR = 4, TCTL = 0xC, IMR = 0x18, TMIS = 0x20, TICR = 0x24, TAILR = 0x28, TIMER0A_IRQ = 19 };
#define GPIOF(offset) REG(0x40025000 + (offset))
#define PINS(mask) ((mask) << 2)
enum { DIR = 0x400, DEN = 0x51C };

static volatile int ticks, timeouts, lines;

static void put(char c) {
    while (UART(FR) & TXFF) {}
    UART(DR) = c;
}

void SysTick_Handler(void) { ticks++; }

void IRQ5_Handler(void) {
    UART(ICR) = RXIM | RTIM;
    while (!(UART(FR) & RXFE)) {
        char c = UART(DR);
        put(c);
        lines += c == '\n';
    }
}

void IRQ19_Handler(void) {
    say("timer: MIS=%x CTL=%x", TIMER(TMIS), TIMER(TCTL));
    if (++timeouts == 3) TIMER(TCTL) = 0;
    TIMER(TICR) = 1;
}

static void core_and_memory(void) {
    say("part number %x", CPUID >> 4 & 0xFFF);
    report("qadd, which needs the DSP extension", ATTEMPT(".inst.w 0xFA81F080", 1, 2));
    report("vmov, which needs an FPU", ATTEMPT(".inst.w 0xEE100A10", 1, 2));
    TRY("usat r0, #8, r1", 0, 300);
    TRY("str r0, [r1]; ldr r0, [r1]", 0x1234, 0x20008000);
    TRY("ldr r0, [r1]", 0, 0x22100008);
}

static void clocks(void) {
    say("DID0=%08x DID1=%08x DC0=%08x", SYSCTL(DID0), SYSCTL(DID1), SYSCTL(DC0));
    SYSCTL(RCC) |= RCC_BYPASS | RCC_PWRDN;
    SYSCTL(MISC) = PLL_LOCKED;
    SYSCTL(RCC) = (SYSCTL(RCC) & ~(RCC_PWRDN | 15 << RCC_SYSDIV)) | RCC_USESYSDIV | 3 << RCC_SYSDIV;
    while (!(SYSCTL(RIS) & PLL_LOCKED)) {}
    SYSCTL(RCC) &= ~RCC_BYPASS;
    SYSCTL(RCGC1) = BIT(0) | BIT(16);
    say("the PLL has locked: RCGC1=%x PLLCFG=%x", SYSCTL(RCGC1), SYSCTL(PLLCFG));

    SYST_RVR = 50000 - 1;
    SYST_CSR = SYST_CLKSOURCE | SYST_TICKINT | SYST_ENABLE;
    SLEEP_UNTIL(ticks >= 5);
    say("SysTick ticks");
}

static void timer(void) {
    enable_irq(TIMER0A_IRQ, 0);
    TIMER(CFG) = 0;
    TIMER(IMR) = 1;
    TIMER(TAILR) = 2500000;
    for (int mode = 1; mode <= 2; mode++) {  // one-shot, then periodic
        TIMER(TAMR) = mode;
        TIMER(TCTL) = 1;
        SLEEP_UNTIL(timeouts == 2 * mode - 1);
    }
}

static void pins(void) {
    GPIOF(DEN) = 0xFF;
    GPIOF(DIR) = 0x0D;
    GPIOF(PINS(0x27)) = 0xFF;
    say("an address chooses the pins: all=%x some=%x", GPIOF(PINS(0xFF)), GPIOF(PINS(0x0C)));
}

static void serial(void) {
    UART(IBRD) = 27, UART(FBRD) = 8;  // 115200 baud from 50 MHz
    UART(LCRH) = 0x60;
    UART(CTL) = 0x301;
    for (const char *s = "UART0, set up as the data sheet says\n"; *s; s++) put(*s);
    while (UART(FR) & BUSY) {}
    UART(IM) = RXIM | RTIM;
    enable_irq(UART0_IRQ, 0);
    SLEEP_UNTIL(lines == 1);
}

int main(void) {
    say("UART0 after reset: CTL=%x IFLS=%x", UART(CTL), UART(IFLS));
    for (const char *s = "UART0, with no set-up, as QEMU allows\n"; *s; s++) UART(DR) = *s;
    core_and_memory();
    clocks();
    timer();
    pins();
    serial();
    return 0;
}
