// DSP instructions: a 16-bit FIR filter, saturating mixing, and differences of bytes.
#include <arm_acle.h>

#include "benchmark.h"

static int32_t samples[512 + 16], taps[16], out[512];

static NOINLINE void filter(void) {
    for (size_t i = 0; i < COUNT(out); i++) {
        int32_t even = 0, odd = 0;
        for (size_t t = 0; t < COUNT(taps); t++) {
            even = __smlad(samples[i + t], taps[t], even);
            odd = __smladx(samples[i + t], taps[t], odd);
        }
        out[i] = (uint16_t)__ssat(even >> 15, 16) | (uint32_t)__ssat(odd >> 15, 16) << 16;
    }
}

static NOINLINE uint32_t blend(uint32_t distance) {
    for (size_t i = 0; i < COUNT(out); i++) {
        distance = __usada8(out[i], samples[i], distance);
        samples[i] = __qadd16(__shadd16(out[i], samples[i]), __uqsub8(distance, out[i]));
    }
    return distance;
}

static uint32_t work(void) {
    uint32_t distance = 0;
    for (size_t i = 0; i < COUNT(samples); i++) samples[i] = random_word(), taps[i % 16] = random_word() & 0x07FF07FF;
    for (int round = 0; round < 14000; round++) filter(), distance = blend(distance);
    return distance;
}
