// Recursion that takes the stack down into the program's statics. No fault tells the chip.
#include "runtime.h"

static volatile uint32_t levels = ~0u;

NOINLINE static uint32_t descend(uint32_t depth) {
    volatile uint32_t scratch[64];
    scratch[0] = depth;
    return depth == levels ? 0 : descend(depth + 1) + scratch[0];
}

int main(void) { return descend(0); }
