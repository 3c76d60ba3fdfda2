// Cryptography's three kinds of work: ChaCha's rounds, table lookups, and long multiplication.
#include "benchmark.h"

static uint32_t state[16], table[256], a[8], b[8], product[16];

static uint32_t rotate(uint32_t x, int n) { return x << n | x >> (32 - n); }

static inline void quarter(uint32_t *s, int p, int q, int r, int t) {
    s[p] += s[q], s[t] = rotate(s[t] ^ s[p], 16);
    s[r] += s[t], s[q] = rotate(s[q] ^ s[r], 12);
    s[p] += s[q], s[t] = rotate(s[t] ^ s[p], 8);
    s[r] += s[t], s[q] = rotate(s[q] ^ s[r], 7);
}

static NOINLINE void chacha(uint32_t *s) {
    for (int round = 0; round < 10; round++) {
        quarter(s, 0, 4, 8, 12), quarter(s, 1, 5, 9, 13), quarter(s, 2, 6, 10, 14), quarter(s, 3, 7, 11, 15);
        quarter(s, 0, 5, 10, 15), quarter(s, 1, 6, 11, 12), quarter(s, 2, 7, 8, 13), quarter(s, 3, 4, 9, 14);
    }
}

static NOINLINE void substitute(uint32_t *s) {
    for (int i = 0; i < 40; i++) {
        s[i % 4] ^= table[s[4 + i % 4] & 0xFF] ^ rotate(table[s[5 + i % 4] >> 8 & 0xFF], 8) ^ table[s[(i + 1) % 4] >> 24];
    }
}

static NOINLINE void multiply(void) {
    for (int i = 0; i < 8; i++) {
        uint64_t carry = 0;
        for (int j = 0; j < 8; j++) {
            carry += (uint64_t)a[i] * b[j] + product[i + j];
            product[i + j] = carry, carry >>= 32;
        }
        product[i + 8] = carry;
    }
}

static uint32_t work(void) {
    for (size_t i = 0; i < COUNT(table); i++) table[i] = state[i % 16] = a[i % 8] = random_word();
    for (int i = 0; i < 700000; i++) {
        chacha(state), substitute(state);
        b[i % 8] = state[0];
        multiply();
    }
    return mix(state[0], product[7]);
}
