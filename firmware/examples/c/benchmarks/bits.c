// Bit twiddling: a bitwise CRC, population counts, interleaving and Gray codes.
#include "benchmark.h"

static NOINLINE uint32_t crc32(uint32_t crc, uint32_t word) {
    crc ^= word;
    for (int i = 0; i < 32; i++) crc = crc & 1 ? crc >> 1 ^ 0xEDB88320 : crc >> 1;
    return crc;
}

static NOINLINE uint32_t ones(uint32_t x) {
    uint32_t n = 0;
    for (; x; x &= x - 1) n++;
    return n;
}

static uint32_t spread(uint32_t x) {
    x = (x | x << 8) & 0x00FF00FF;
    x = (x | x << 4) & 0x0F0F0F0F;
    x = (x | x << 2) & 0x33333333;
    return (x | x << 1) & 0x55555555;
}

static uint32_t work(void) {
    uint32_t sum = 0;
    for (int i = 0; i < 4000000; i++) {
        uint32_t x = random_word();
        sum = crc32(sum, spread(x & 0xFFFF) | spread(x >> 16) << 1);
        sum += ones(x ^ x >> 1) + __builtin_clz(x) + __builtin_bswap32(x);
    }
    return sum;
}
