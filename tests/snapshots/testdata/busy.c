// Firmware for any nRF52 or STM32F4 that is always in the middle of something: it erases and
// programs flash, sends lines through a UART, and takes a SysTick interrupt all the while.
// Define NRF52 or STM32F4.
#include <stdint.h>

#define REG(address) (*(volatile uint32_t *)(address))

#if defined(NRF52)

#define SPARE_FLASH 0x10000
#define NVMC_READY REG(0x4001E400)
#define NVMC_CONFIG REG(0x4001E504)
#define NVMC_ERASEPAGE REG(0x4001E508)
#define UARTE(offset) REG(0x40002000 + (offset))
enum { STARTTX = 0x008, ENDTX = 0x120, ENABLE = 0x500, PSEL_TXD = 0x50C, BAUDRATE = 0x524, TXD_PTR = 0x544, TXD_MAXCNT = 0x548 };

static void start_uart(void) {
    UARTE(PSEL_TXD) = 6;
    UARTE(BAUDRATE) = 0x10000000; // 1 Mbaud
    UARTE(ENABLE) = 8;
}

static void send(const char *text, uint32_t length) {
    UARTE(ENDTX) = 0;
    UARTE(TXD_PTR) = (uint32_t)text;
    UARTE(TXD_MAXCNT) = length;
    UARTE(STARTTX) = 1;
    while (!UARTE(ENDTX)) {}
}

static void wait_for_flash(void) { while (!NVMC_READY) {} }
static void begin_programming(void) { NVMC_CONFIG = 1; }
static void end_programming(void) { NVMC_CONFIG = 0; }

static void erase(void) {
    NVMC_CONFIG = 2;
    NVMC_ERASEPAGE = SPARE_FLASH;
    wait_for_flash();
}

#elif defined(STM32F4)

#define SPARE_FLASH 0x08004000 // sector 1
#define FLASH_KEYR REG(0x40023C04)
#define FLASH_SR REG(0x40023C0C)
#define FLASH_CR REG(0x40023C10)
#define RCC_AHB1ENR REG(0x40023830)
#define RCC_APB1ENR REG(0x40023840)
#define GPIOA_MODER REG(0x40020000)
#define GPIOA_AFRL REG(0x40020020)
#define USART2(offset) REG(0x40004400 + (offset))
enum { SR = 0x00, DR = 0x04, BRR = 0x08, CR1 = 0x0C };
enum { TC = 1 << 6, TXE = 1 << 7, TE = 1 << 3, UE = 1 << 13 };
enum { PG = 1, SER = 2, SECTOR_1 = 1 << 3, WORDS = 2 << 8, STRT = 1 << 16, BSY = 1 << 16 };

static void start_uart(void) {
    RCC_AHB1ENR |= 1;
    RCC_APB1ENR |= 1 << 17;
    (void)RCC_APB1ENR;
    GPIOA_MODER |= 2 << 4; // PA2 is USART2's TX
    GPIOA_AFRL |= 7 << 8;
    USART2(BRR) = 32; // 500 kbaud
    USART2(CR1) = UE | TE;
    FLASH_KEYR = 0x45670123;
    FLASH_KEYR = 0xCDEF89AB;
}

static void send(const char *text, uint32_t length) {
    while (length--) {
        while (!(USART2(SR) & TXE)) {}
        USART2(DR) = *text++;
    }
    while (!(USART2(SR) & TC)) {}
}

static void wait_for_flash(void) { while (FLASH_SR & BSY) {} }
static void begin_programming(void) { FLASH_CR = PG | WORDS; }
static void end_programming(void) { FLASH_CR = 0; }

static void erase(void) {
    FLASH_CR = SER | SECTOR_1 | WORDS;
    FLASH_CR |= STRT;
    wait_for_flash();
}

#endif

#define SYST_CSR REG(0xE000E010)
#define SYST_RVR REG(0xE000E014)

static volatile uint32_t noise;

static void tick(void) {
    for (int i = 0; i < 40; i++) noise = noise * 1664525 + 1013904223;
}

void reset(void) {
    noise = 1;
    start_uart();
    SYST_RVR = 2999;
    SYST_CSR = 7;
    for (int round = 0; round < 24; round++) {
        if (round == 12) erase();
        volatile uint32_t *words = (uint32_t *)SPARE_FLASH + round % 12 * 8;
        begin_programming();
        for (int i = 0; i < 8; i++) {
            words[i] = noise;
            wait_for_flash();
        }
        end_programming();

        char line[17];
        for (int i = 0; i < 16; i++) line[i] = 'a' + (words[i / 2] >> i & 15);
        line[16] = '\n';
        send(line, sizeof line);
    }
    __asm__("bkpt");
}

enum { SYSTICK = 15 };
__attribute__((section(".vectors"), used)) static void (*const vectors[16])(void) = {
    (void (*)(void))0x20006000, reset, [SYSTICK] = tick,
};
