// Floating point in flush-to-zero and default-NaN mode, as DSP libraries set it: a bank of resonators
// that are struck now and then. They ring down until their values are too small, and are flushed.
#include "benchmark.h"

enum { FPSCR_FZ = 1 << 24, FPSCR_DN = 1 << 25 };

static struct { float pole, damping, y1, y2; } resonators[8];

static NOINLINE float ring(float x) {
    float sum = 0;
    for (size_t i = 0; i < COUNT(resonators); i++) {
        float y = x + resonators[i].pole * resonators[i].y1 - resonators[i].damping * resonators[i].y2;
        resonators[i].y2 = resonators[i].y1, resonators[i].y1 = y;
        sum += y;
    }
    return sum;
}

static NOINLINE uint32_t work(void) {
    __builtin_arm_set_fpscr(FPSCR_FZ | FPSCR_DN);
    for (size_t i = 0; i < COUNT(resonators); i++) resonators[i].pole = 0.2f * i, resonators[i].damping = 0.9f - 0.01f * i;
    uint32_t hash = 0;
    for (int sample = 0; sample < 3000000; sample++) hash = mix(hash, (int32_t)(1000 * ring(sample % 2000 == 0)));
    return mix(hash, __builtin_arm_get_fpscr());
}
