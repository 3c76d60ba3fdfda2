// Code in RAM that changes after it has run, often enough for any cache of translations to hold it.
#include "runtime.h"

#define MOVS_R0(n) (0x2000 | (n))
#define ADDS_R0(n) (0x3000 | (n))
#define BX_LR 0x4770

static volatile uint16_t code[4] ALIGNED(4);

__attribute__((section(".ramfunc"), long_call, noipa)) static int triple(int n) { return 3 * n; }

static void run(const char *what, const volatile void *address) {
    barrier();
    int (*function)(void) = (int (*)(void))((uint32_t)address | 1);
    int sum = 0;
    for (int i = 0; i < 10000; i++) sum += function();
    say("%s: %d", what, sum);
}

// Rewrites the instruction that follows its own barrier.
__attribute__((section(".ramfunc"), long_call, naked)) static int patch_self(int) {
    __asm__("adr r1, 1f; strb r0, [r1]; dsb; isb; .balign 4; 1: movs r0, #0; bx lr");
}

// Its constant is data, though it lies among the instructions.
__attribute__((section(".ramfunc"), naked, aligned(4))) static void load_literal(void) {
    __asm__("ldr r0, 1f; bx lr; 1: .word 1");
}

int main(void) {
    say("a function copied with .data: %d", triple(14));

    code[0] = MOVS_R0(1), code[1] = BX_LR;
    run("written", code);
    code[0] = MOVS_R0(2);
    run("one instruction changed", code);
    REG8(code) = 3;
    run("one byte changed", code);
    code[1] = ADDS_R0(1), code[2] = BX_LR;
    run("made longer", code);
    REG(code) = 0x0005F240;  // movw r0, #5
    run("two instructions become one", code);

    code[0] = MOVS_R0(6), code[1] = BX_LR;
    run("written again", code);
    REG(0x22000000 + ((uint32_t)code - 0x20000000) * 32) = 1;
    run("changed through the bit-band alias", code);
    REG16((uint32_t)code + 0x400000) = MOVS_R0(8);
    run("changed through the mirror", code);
    run("run from the mirror", (void *)((uint32_t)code + 0x400000));
    code[0] = MOVS_R0(9);
    run("changed under the mirror", (void *)((uint32_t)code + 0x400000));

    run("a literal", load_literal);
    REG(((uint32_t)load_literal & ~1) + 4) = 2;
    run("the literal changed", load_literal);

    int sum = 0;
    for (int i = 0; i < 200; i++) sum += patch_self(i);
    say("code that patches itself: %d", sum);

    // The board's code memory is RAM too.
    for (int i = 1; i <= 2; i++) {
        REG(0x00200000) = BX_LR << 16 | MOVS_R0(i);
        run("in code memory", (void *)0x00200000);
    }
    return 0;
}
