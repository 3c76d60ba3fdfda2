// What an RTOS with memory protection does. Two unprivileged threads each see only their own stack and
// data. They compute a little and yield, and every switch turns the MPU off and gives it other regions.
#include "benchmark.h"

enum { SWITCHES = 200000, STACK_WORDS = 256 };

static struct thread {
    uint32_t stack[STACK_WORDS], data[STACK_WORDS];
} ALIGNED(2048) threads[2];
static uint32_t saved_sp[COUNT(threads)];
static int switches;

static void compute(uint32_t *data) {
    for (uint32_t hash = data[0];;) {
        for (int i = 0; i < 64; i++) {
            hash = mix(hash, data[i]);
            data[hash % STACK_WORDS] = hash;
        }
        ASM("svc 0");
    }
}

__attribute__((used)) static uint32_t next_thread(uint32_t sp) {
    if (switches == SWITCHES) {
        say("%08x", mix(threads[0].data[0], threads[1].data[0]));
        exit(0);
    }
    if (switches != 0) saved_sp[switches % COUNT(threads)] = sp;
    size_t next = ++switches % COUNT(threads);
    mpu_control(0);
    mpu_region(1, threads[next].stack, sizeof threads[next].stack, RASR_FULL | RASR_XN);
    mpu_region(2, threads[next].data, sizeof threads[next].data, RASR_FULL | RASR_XN);
    mpu_control(MPU_ENABLE | MPU_PRIVDEFENA);
    MSR(control, CONTROL_NPRIV);
    return saved_sp[next];
}

__attribute__((naked)) void SVC_Handler(void) {
    __asm__("tst lr, #4; itt ne; mrsne r0, psp; stmdbne r0!, {r4-r11};"
            "bl next_thread;"
            "ldmia r0!, {r4-r11}; msr psp, r0; mvn lr, #2; bx lr");
}

static uint32_t work(void) {
    enum { BASIC_FRAME = 8, CALLEE_SAVED = 8 };
    for (size_t i = 0; i < COUNT(threads); i++) {
        uint32_t *frame = threads[i].stack + STACK_WORDS - BASIC_FRAME;
        frame[0] = (uint32_t)threads[i].data, frame[6] = (uint32_t)compute & ~1, frame[7] = XPSR_T;
        threads[i].data[0] = random_word();
        saved_sp[i] = (uint32_t)(frame - CALLEE_SAVED);
    }
    mpu_region(0, vectors, 512 << 10, RASR_READ_ONLY);
    ASM("svc 0");
    return 0;
}
