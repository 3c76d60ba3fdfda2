// The C view of package shared, which documents every field.
#ifndef EMBSIM_SHARED_H
#define EMBSIM_SHARED_H

#include <stdbool.h>
#include <stdint.h>

enum {
    PAGE_BITS = 8,
    PAGES = 1 << (32 - PAGE_BITS),
    JUMP_SLOTS = 1 << 12,
    MAX_NODES = 1 << 21,
    MAX_LINES = 1 << 18,
    MAX_SETS = 256,
    MAX_WAYS = 256,
    LOG_SIZE = 1 << 16,
    MAX_TRAIL = 1 << 16,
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

enum { FLAG_STORE = 1, FLAG_ALIGNED = 2, FLAG_SIGNED = 4, FLAG_LATE = 8 };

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
    uint64_t clock;
    uint32_t set_mask;
    uint64_t floor[MAX_SETS], last[MAX_SETS];
    uint32_t log[LOG_SIZE];
    uint64_t used[MAX_LINES + MAX_WAYS];
} cache;

typedef struct {
    registers regs;
    int64_t left;
    uint64_t instructions;
    uint32_t at, stack_floor;
    bool fp_ready, pending, may_mask, loose, passed, fp_live;
    uint32_t host_fp[2];
    bool following;
    uint32_t trail_len, trail[MAX_TRAIL];
    jump jumps[JUMP_SLOTS];
    node nodes[MAX_NODES];
    cache caches[2];
    uint8_t load[PAGES], store[PAGES], fetch[PAGES];
    // The translator's tables follow.
} state;

#endif
