// Sorting random words: quicksort with a comparison callback, and heapsort without.
#include "benchmark.h"

static uint32_t data[4096];

static void swap(uint32_t *a, uint32_t *b) {
    uint32_t t = *a;
    *a = *b, *b = t;
}

static NOINLINE void quicksort(uint32_t *v, int n, bool (*less)(uint32_t, uint32_t)) {
    while (n > 1) {
        int low = 0;
        for (int i = 1; i < n; i++) {
            if (less(v[i], v[0])) swap(&v[++low], &v[i]);
        }
        swap(v, v + low);
        quicksort(v, low, less);
        v += low + 1, n -= low + 1;
    }
}

static void sift(uint32_t *v, int root, int n) {
    for (int child; (child = 2 * root + 1) < n; root = child) {
        if (child + 1 < n && v[child] < v[child + 1]) child++;
        if (v[root] >= v[child]) return;
        swap(v + root, v + child);
    }
}

static void heapsort(uint32_t *v, int n) {
    for (int i = n / 2; i-- > 0;) sift(v, i, n);
    while (--n > 0) swap(v, v + n), sift(v, 0, n);
}

static bool ascending(uint32_t a, uint32_t b) { return a < b; }

static uint32_t work(void) {
    uint32_t sum = 0;
    for (int round = 0; round < 1400; round++) {
        for (size_t i = 0; i < COUNT(data); i++) data[i] = random_word();
        if (round % 2) quicksort(data, COUNT(data), ascending);
        else heapsort(data, COUNT(data));
        sum = mix(sum, data[round]);
    }
    return sum;
}
