// Unaligned accesses: those that work, those that always fault, and those that CCR.UNALIGN_TRP traps.
#include "fault.h"

// Two pages of the emulator's memory meet in the middle of this.
static uint8_t memory[8192] ALIGNED(4096);

int main(void) {
    SHCSR = SHCSR_FAULTS_ENABLED;
    enable_fpu();
    uint8_t *p = memory + 4096 - 4;
    for (int i = 0; i < 16; i++) p[i] = 0x81 + i;

    say("-- single loads and stores may be unaligned");
    TRY("ldr r0, [r1, #1]", 0, p);
    TRY("ldr r0, [r1, #2]", 0, p);
    TRY("ldrh r0, [r1, #3]", 0, p);
    TRY("ldrsh r0, [r1, #3]", 0, p);
    TRY("str r0, [r1, #3]; ldr r0, [r1, #4]", 0x11223344, p);
    TRY("strh r0, [r1, #3]; ldr r0, [r1]", 0x5566, p);

    say("-- the others may not");
    TRY("ldm r0!, {r1, r2}", p + 2, 0);
    TRY("ldmdb r0, {r1, r2}", p + 1, 0);
    TRY("stm r1, {r0, r2}", 0, p + 2);
    TRY("ldrd r0, r1, [r1]", 0, p + 2);
    TRY("strd r0, r2, [r1]", 0, p + 1);
    TRY("ldrex r0, [r1]", 0, p + 2);
    TRY("ldrexh r0, [r1]", 0, p + 1);
    TRY("vldr s0, [r1]", 0, p + 2);
    TRY("vstr s0, [r1]", 0, p + 2);
    TRY("vldm r1, {s0-s3}", 0, p + 1);
    say("and stored nothing: %08x %08x %08x", REG(p), REG(p + 4), REG(p + 8));

    say("-- a doubleword needs only word alignment");
    TRY("ldrd r2, r0, [r1]", 0, p);
    TRY("vldr d0, [r1]; vmov r0, s1", 0, p);

    say("-- an instruction whose condition fails does not fault");
    TRY("cmp r0, r0; it ne; ldrdne r0, r1, [r1]", 7, p + 2);

    say("-- with UNALIGN_TRP, also in code that has already run");
    for (int i = 0; i < 3; i++) {
        CCR = CCR_STKALIGN | (i == 1 ? CCR_UNALIGN_TRP : 0);
        barrier();
        TRY("ldr r0, [r1, #2]", 0, p);
        TRY("strh r0, [r1, #1]", i, p);
        TRY("ldrh r0, [r1, #2]", 0, p);
        TRY("ldrb r0, [r1, #1]", 0, p);
    }
    return 0;
}
