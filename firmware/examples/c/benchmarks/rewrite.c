// A just-in-time compiler in miniature. It writes a function to RAM, calls it, and then does other work in flash.
#include <stdio.h>

#include "benchmark.h"

enum { ADDS_R0 = 0x3000, RORS_R0_R1 = 0x41C8, BX_LR = 0x4770 };

// snprintf is linked with an allocator that it never calls.
void *_sbrk(int increment) { return (void *)(-1 | increment); }

static volatile uint16_t code[32];

static NOINLINE void compile(void) {
    size_t length = 1 + random_word() % (COUNT(code) - 1);
    for (size_t i = 0; i < length; i++) code[i] = i % 2 ? RORS_R0_R1 : ADDS_R0 | (random_word() & 0xFF);
    code[length] = BX_LR;
    barrier();
}

static uint32_t work(void) {
    uint32_t (*compiled)(uint32_t, uint32_t) = (void *)((uint32_t)code | 1), hash = 0;
    for (int round = 0; round < 2000; round++) {
        compile();
        for (int i = 0; i < 100; i++) {
            char text[32];
            hash = compiled(hash, sniprintf(text, sizeof text, "%d %x", i * round, (unsigned)hash));
        }
    }
    return hash;
}
