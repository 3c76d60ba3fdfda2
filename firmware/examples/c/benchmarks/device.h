// The few registers that the device benchmarks use, on the two chips that they are built for.
#pragma once

#include "benchmark.h"

#if defined(stm32f429)
enum { RCC = 0x40023800, GPIOA = 0x40020000, SPI1 = 0x40013000, TIM2 = 0x40000000 };

// PA0 and PA1 are outputs, and PA4 is an input.
static inline void start_pins(void) { REG(RCC + 0x30) |= 1, REG(GPIOA) |= 5; }
static inline void set_pin(int pin, bool high) { REG(GPIOA + 0x18) = BIT(high ? pin : pin + 16); }
static inline uint32_t input_pin(void) { return REG(GPIOA + 0x10) >> 4 & 1; }

// SPI1 is a master on PA5 to PA7, at a sixteenth of the core's clock.
static inline void start_spi(void) {
    REG(RCC + 0x30) |= 1, REG(RCC + 0x44) |= BIT(12);
    REG(GPIOA) |= 0xA800, REG(GPIOA + 0x20) = 0x55500000;
    REG(SPI1) = 0x344 | 3 << 3;
}

static inline uint8_t exchange(uint8_t byte) {
    while (!(REG(SPI1 + 8) & 2)) {}
    REG(SPI1 + 12) = byte;
    while (!(REG(SPI1 + 8) & 1)) {}
    return REG(SPI1 + 12);
}

static inline void start_timer(void) { REG(RCC + 0x40) |= 1, REG(TIM2 + 0x28) = 15, REG(TIM2 + 0x14) = 1, REG(TIM2) = 1; }
static inline uint32_t microseconds(void) { return REG(TIM2 + 0x24); }

#elif defined(nrf52840)
enum { P0 = 0x50000000, SPIM0 = 0x40003000, TIMER0 = 0x40008000 };

// P0.02 and P0.03 are outputs, and P0.04 is an input.
static inline void start_pins(void) { REG(P0 + 0x518) = 12, REG(P0 + 0x710) = 0; }
static inline void set_pin(int pin, bool high) { REG(P0 + (high ? 0x508 : 0x50C)) = BIT(pin + 2); }
static inline uint32_t input_pin(void) { return REG(P0 + 0x510) >> 4 & 1; }

// SPIM0 runs at 8 MHz on P0.02 to P0.04, and moves one byte at a time.
static volatile uint8_t sent, received;

static inline void start_spi(void) {
    REG(SPIM0 + 0x508) = 2, REG(SPIM0 + 0x50C) = 3, REG(SPIM0 + 0x510) = 4, REG(SPIM0 + 0x524) = 0x80000000, REG(SPIM0 + 0x500) = 7;
    REG(SPIM0 + 0x544) = (uint32_t)&sent, REG(SPIM0 + 0x548) = 1, REG(SPIM0 + 0x534) = (uint32_t)&received, REG(SPIM0 + 0x538) = 1;
}

static inline uint8_t exchange(uint8_t byte) {
    sent = byte, REG(SPIM0 + 0x118) = 0, REG(SPIM0 + 0x10) = 1;
    while (!REG(SPIM0 + 0x118)) {}
    return received;
}

static inline void start_timer(void) { REG(TIMER0 + 0x508) = 3, REG(TIMER0) = 1; }

static inline uint32_t microseconds(void) {
    REG(TIMER0 + 0x40) = 1;
    return REG(TIMER0 + 0x540);
}
#endif
