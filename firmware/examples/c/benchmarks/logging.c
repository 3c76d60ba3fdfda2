// Heavy logging, a line at a time through semihosting.
#include "benchmark.h"

static uint32_t work(void) {
    for (int i = 0; i < 500000; i++) say("%u: sample %08x is within its limits", i, random_word());
    return 0;
}
