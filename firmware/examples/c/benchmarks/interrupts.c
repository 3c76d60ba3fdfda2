// An interrupt storm: each turn of the loop is pre-empted, nested and tail-chained.
#include "benchmark.h"

static volatile uint32_t hash;

void IRQ0_Handler(void) {
    hash = mix(hash, 0);
    NVIC_ISPR = BIT(1) | BIT(2);
    __asm__ volatile("dsb; isb" ::: "memory");
}

void IRQ1_Handler(void) { hash = mix(hash, 1); }

void IRQ2_Handler(void) { hash = mix(hash, 2); }

static uint32_t work(void) {
    NVIC_IPR(0) = 0x80, NVIC_IPR(1) = 0x40, NVIC_IPR(2) = 0xC0;
    NVIC_ISER = BIT(0) | BIT(1) | BIT(2);
    for (int i = 0; i < 500000; i++) {
        STIR = 0;
        __asm__ volatile("dsb; isb" ::: "memory");
    }
    return hash;
}
