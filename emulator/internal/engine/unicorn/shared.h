// The C view of package shared, which documents every field.
#ifndef EMBSIM_SHARED_H
#define EMBSIM_SHARED_H

#include <stdbool.h>
#include <stdint.h>

enum {
    PAGE_BITS = 8,
    JUMP_SLOTS = 1 << 18,
    MAX_NODES = 1 << 23,
    MAX_LINES = 1 << 18,
    MAX_SETS = 256,
    MAX_WAYS = 256,
    LOG_SIZE = 1 << 16,
    CELLS_PER_CACHE = MAX_LINES + MAX_WAYS + LOG_SIZE,
    MAX_TRAIL = 1 << 16,
    CASES_PER_TABLE = 1 << 10,
    MAX_CASES = CASES_PER_TABLE << 12,
    NO_REG = 16,
};

enum {
    UNKNOWN,
    DISPATCH,
    RETIRE,
    GUARD_ATTENTION,
    GUARD_MANUAL,
    GUARD_FETCH,
    GUARD_FP,
    GUARD_STACK,
    PROBE_FLAGS,
    PROBE_ZERO,
    PROBE_ACCESS,
    PROBE_DIVIDE,
    PROBE_LINE,
    PROBE_DATA_LINE,
};

enum { FLAG_STORE = 1, FLAG_ALIGNED = 2, FLAG_SIGNED = 4, FLAG_LATE = 8, FLAG_CEILING = 64 };

typedef struct {
    uint32_t r[16];
    bool n, z, c, v, q;
    uint8_t ge;
    bool thumb;
    uint8_t it;
    uint16_t ipsr;
    bool primask, faultmask;
    uint8_t basepri, control;
    bool event, exclusive;
    uint32_t other_sp, fpscr, s[32];
} registers;

typedef struct {
    uint32_t addr, context, node, padding;
} jump;

typedef struct {
    uint32_t addr, context;
    uint8_t kind, want, base, index, shift, align_mask, last_byte, flags;
    uint32_t arg, next, alt, heat;
} node;

typedef struct {
    struct {
        uint32_t start, end;
    } logs[2];
    uint32_t cells[2 * CELLS_PER_CACHE], set_mask;
    struct {
        uint32_t newest, both;
    } sets[MAX_SETS];
    uint32_t ways[2];
} caches;

// A slice of Go's.
typedef struct {
    const uint8_t *windows;
    intptr_t len, cap;
} page_table;

static inline uint8_t window_at(const page_table *table, uint32_t addr) {
    return addr >> PAGE_BITS < table->len ? table->windows[addr >> PAGE_BITS] : 0;
}

typedef struct {
    uint64_t runs, skips;
    uint32_t first_case;
} node_count;

typedef struct {
    node_count nodes[MAX_NODES];
    uint64_t cases[MAX_CASES];
    // The translator's counters follow.
} tally;

typedef struct {
    registers regs;
    uint32_t stack_floor;
    bool fp_ready, pending, may_mask, soft_budget, passed, fp_live;
    uint8_t armed;
    bool following;
    uint32_t trail_len;
    caches caches;
    int64_t left;
    uint64_t instructions;
    uint32_t at, host_fp, notes_len, stack_ceiling, slot_mask;
    bool counting;
    uint8_t padding[19];
    uint32_t trail[MAX_TRAIL];
    jump jumps[JUMP_SLOTS];
    node *nodes;
    intptr_t nodes_len, nodes_cap;
    page_table loads, stores, fetches;
    tally *tally;
    // The translator's tables follow.
} state;

#endif
