// Formatting with newlib's snprintf.
#include "benchmark.h"

int sniprintf(char *buffer, size_t size, const char *format, ...);

// snprintf is linked with an allocator that it never calls.
void *_sbrk(int increment) { return (void *)(-1 | increment); }

static uint32_t work(void) {
    uint32_t hash = 0;
    for (int i = 0; i < 500000; i++) {
        char line[80];
        uint32_t x = random_word();
        int n = sniprintf(line, sizeof line, "[%8d] %-8s id=%08x level=%u", i, x & 1 ? "sensor" : "radio", (unsigned)x, (unsigned)x % 1000);
        hash = mix(hash, line[x % n]);
    }
    return hash;
}
