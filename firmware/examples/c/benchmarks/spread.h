// A large program for little source: FUNCTIONS different functions of about 90 bytes, which the assembler
// writes out. Each loads, stores and branches on its data. The benchmark calls them all, PASSES times.
#pragma once

#include "benchmark.h"

#define TEXT(number) #number
#define NUMBER(macro) TEXT(macro)

// spread(hash, words) calls each function. They follow their calls, and are numbered by the assembler's \@.
__asm__(".macro function\n"
        "  bl function\\@\n"
        "  .subsection 1\n"
        "  .thumb_func\n"
        "function\\@: push {r4, lr}\n"
        "  .irp k, 1, 3, 5, 7\n"
        "    ldr r4, [r1, #(\\@ * \\k) % 32 * 4]; add r0, r4, r0, ror #(\\@ + \\k) % 31 + 1\n"
        "    str r0, [r1, #(\\@ + \\k) % 32 * 4]; tst r0, #1 << \\k; beq 1f\n"
        "    eor r0, #\\@ % 256; adds r0, #\\k\n"
        "1:\n"
        "  .endr\n"
        "  pop {r4, pc}\n"
        "  .subsection 0\n"
        ".endm\n"
        ".text; .thumb_func\n"
        "spread: push {r4, lr}\n"
        "  .rept " NUMBER(FUNCTIONS) "; function; .endr\n"
        "  pop {r4, pc}");
uint32_t spread(uint32_t hash, uint32_t words[static 32]);

static uint32_t work(void) {
    uint32_t hash = 0, words[32];
    for (size_t i = 0; i < COUNT(words); i++) words[i] = random_word();
    for (int pass = 0; pass < PASSES; pass++) hash = spread(hash, words);
    return hash;
}
