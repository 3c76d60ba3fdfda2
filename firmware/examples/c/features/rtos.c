// A small kernel in the usual shape: threads on process stacks, SysTick for time slices, PendSV to switch, SVC to
// yield and to print. Two threads use the FPU, so lazy stacking is part of the switch.
#include "runtime.h"

enum { THREADS = 3, ROUNDS = 4, SLICE = 2500 };

// What PendSV pushes below the frame, after s16 to s31 if the thread uses the FPU.
struct context {
    uint32_t r4_to_r11[8], exc_return;
};

static uint32_t stacks[THREADS][256] ALIGNED(8);
static struct context *saved[THREADS];
static int current = -1;
static volatile int turn, switches;

__attribute__((used)) static struct context *schedule(struct context *outgoing) {
    if (current >= 0) saved[current] = outgoing;
    current = (current + 1) % THREADS;
    switches++;
    return saved[current];
}

__attribute__((naked)) void PendSV_Handler(void) {
    __asm__("mrs r0, psp;"
            "tst lr, #0x10; it eq; vstmdbeq r0!, {s16-s31};"
            "stmdb r0!, {r4-r11, lr};"
            "bl schedule;"
            "ldmia r0!, {r4-r11, lr};"
            "tst lr, #0x10; it eq; vldmiaeq r0!, {s16-s31};"
            "msr psp, r0;"
            "movs r0, #1; msr control, r0;"
            "bx lr");
}

void SysTick_Handler(void) { ICSR = ICSR_PENDSVSET; }

enum { YIELD, REPORT };

HANDLER(SVC_Handler) {
    if (((uint8_t *)frame->pc)[-2] == YIELD) {
        ICSR = ICSR_PENDSVSET;
        return;
    }
    say("thread %d: %08x, EXC_RETURN=%08x CONTROL=%x", current, frame->r0, exc_return, MRS(control));
    if (++turn == THREADS * ROUNDS) exit(0);
}

// Waits for its turn, so that the output does not depend on where the slices end.
static void report(int id, uint32_t value) {
    while (turn % THREADS != id) __asm__ volatile("svc %0" :: "i"(YIELD) : "memory");
    register uint32_t r0 __asm__("r0") = value;
    __asm__ volatile("svc %1" :: "r"(r0), "i"(REPORT) : "memory");
}

static void be_preempted(void) {
    for (int seen = switches; switches == seen;) {}
}

static void integer_thread(int id) {
    for (uint32_t x = 1;; report(id, x)) {
        for (int i = 0; i < 5000; i++) x = x & 1 ? x >> 1 ^ 0xEDB88320 : x >> 1;
        be_preempted();
    }
}

// Keeps its state in s0, which the core saves, and s16, which PendSV saves. The compiler touches neither.
static void float_thread(int id) {
    __asm__ volatile("vmov s0, %0; vcvt.f32.s32 s0, s0; vmov s16, s0" :: "r"(id));
    for (;;) {
        for (int i = 0; i < 5000; i++) ASM("vadd.f32 s16, s16, s0");
        be_preempted();
        uint32_t sum;
        __asm__ volatile("vcvt.u32.f32 s1, s16; vmov %0, s1" : "=r"(sum));
        report(id, sum);
    }
}

static void create(int id, void (*entry)(int)) {
    struct frame *frame = (struct frame *)(END(stacks[id]) - offsetof(struct frame, s));
    frame->r0 = id;
    frame->pc = (uint32_t)entry & ~1;
    frame->xpsr = XPSR_T;
    saved[id] = (struct context *)frame - 1;
    saved[id]->exc_return = RETURN_TO_THREAD_PSP;
}

int main(void) {
    enable_fpu();
    create(0, integer_thread);
    create(1, float_thread);
    create(2, float_thread);

    // The first switch saves main's context here, and nothing restores it.
    static struct context discarded;
    MSR(psp, &discarded + 1);
    SHPR(PENDSV) = SHPR(SYSTICK) = 0xE0;
    SYST_RVR = SLICE - 1;
    SYST_CSR = SYST_CLKSOURCE | SYST_TICKINT | SYST_ENABLE;
    for (;;) ASM("wfi");
}
