// A benchmark defines work, whose result is printed so that emulators can be compared.
#pragma once

#include "runtime.h"

static uint32_t work(void);

static inline uint32_t random_word(void) {
    static uint32_t state = 1;
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

int main(void) {
    CPACR = CPACR_FULL;
#ifdef FLASH_CONTROL
    REG(FLASH_CONTROL) = FLASH_SETTING;
#endif
    __asm__ volatile("dsb; isb" ::: "memory");
    say("%08x", work());
    return 0;
}
