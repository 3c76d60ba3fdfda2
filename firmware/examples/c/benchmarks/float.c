// Floating point: a cascade of biquad filters, gravity, and the Mandelbrot set.
#include "benchmark.h"

static struct { float x, y, vx, vy; } bodies[12];
static float delays[4][2];

static NOINLINE float biquads(float x) {
    for (int i = 0; i < 4; i++) {
        float w = x + 1.1430f * delays[i][0] - 0.4128f * delays[i][1];
        x = 0.0675f * w + 0.1349f * delays[i][0] + 0.0675f * delays[i][1];
        delays[i][1] = delays[i][0], delays[i][0] = w;
    }
    return x;
}

static NOINLINE void attract(void) {
    for (size_t i = 0; i < COUNT(bodies); i++) {
        for (size_t j = 0; j < COUNT(bodies); j++) {
            float dx = bodies[j].x - bodies[i].x, dy = bodies[j].y - bodies[i].y, d2 = dx * dx + dy * dy + 0.1f;
            float pull = 0.001f / (d2 * __builtin_sqrtf(d2));
            bodies[i].vx += dx * pull, bodies[i].vy += dy * pull;
        }
        bodies[i].x += 0.01f * bodies[i].vx, bodies[i].y += 0.01f * bodies[i].vy;
    }
}

static NOINLINE int escape(float cx, float cy) {
    int n = 0;
    for (float x = 0, y = 0; n < 100 && x * x + y * y < 4; n++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy, x = next;
    }
    return n;
}

static float unit(void) { return (int32_t)random_word() / 2147483648.0f; }

static NOINLINE uint32_t work(void) {
    uint32_t hash = 0;
    for (size_t i = 0; i < COUNT(bodies); i++) bodies[i].x = unit(), bodies[i].y = unit();
    for (int round = 0; round < 40000; round++) {
        attract();
        for (int i = 0; i < 8; i++) hash = mix(hash, escape(unit() - 0.5f, unit()));
        for (int i = 0; i < 32; i++) hash += (int32_t)(1000 * biquads(unit()));
    }
    return mix(hash, (int32_t)(1000 * bodies[0].x));
}
