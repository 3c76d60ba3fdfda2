// Indirect calls inside critical sections, as a driver's event queue makes them.
#include "benchmark.h"

static uint32_t counters[4];

static void add(uint32_t x) { counters[0] += x; }
static void toggle(uint32_t x) { counters[1] ^= x; }
static void count(uint32_t x) { counters[2] += x & 1; }
static void atomically(uint32_t x) { __atomic_fetch_add(&counters[3], x, __ATOMIC_RELAXED); }

static void (*volatile handlers[])(uint32_t) = {add, toggle, count, atomically};

static NOINLINE void with_interrupts_off(void (*handler)(uint32_t), uint32_t x) {
    uint32_t primask = MRS(primask);
    __asm__ volatile("cpsid i" ::: "memory");
    handler(x);
    if (!primask) __asm__ volatile("cpsie i" ::: "memory");
}

static uint32_t work(void) {
    for (uint32_t i = 0; i < 10000000; i++) with_interrupts_off(handlers[i % COUNT(handlers)], i);
    return mix(mix(counters[0], counters[1]), mix(counters[2], counters[3]));
}
