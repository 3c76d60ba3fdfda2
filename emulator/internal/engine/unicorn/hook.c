// The one code hook. Before each instruction it walks that instruction's tree
// in the timing graph, and either pays for it or hands it back to Go.
#include "hook.h"

#include <pthread.h>
#include <sys/mman.h>

#include "_cgo_export.h"

enum { SP = 13, PC = 15, THUMB_BIT = 1 << 24, CONTROL_FPCA = 4 };

static const int core_ids[16] = {
    UC_ARM_REG_R0,  UC_ARM_REG_R1, UC_ARM_REG_R2, UC_ARM_REG_R3, UC_ARM_REG_R4,  UC_ARM_REG_R5,
    UC_ARM_REG_R6,  UC_ARM_REG_R7, UC_ARM_REG_R8, UC_ARM_REG_R9, UC_ARM_REG_R10, UC_ARM_REG_R11,
    UC_ARM_REG_R12, UC_ARM_REG_SP, UC_ARM_REG_LR, UC_ARM_REG_PC,
};

static uint32_t read_id(const engine *e, int id) {
    uint32_t value;
    void *values = &value;
    uc_reg_read_batch(e->uc, &id, &values, 1);
    return value;
}

static uint32_t read_reg(const engine *e, uint8_t reg) { return reg == NO_REG ? 0 : read_id(e, core_ids[reg]); }

// transfer copies the registers to or from Unicorn. Writing leaves out the PC,
// which would ask Unicorn to restart. The FPU's are copied only while in use.
static void transfer(engine *e, bool write, bool with_fp) {
    registers *regs = &e->s->regs;
    int ids[40], n = 0;
    void *values[40];
    for (int i = 0; i < (write ? PC : PC + 1); i++) {
        ids[n] = core_ids[i], values[n++] = &regs->r[i];
    }
    ids[n] = UC_ARM_REG_XPSR_NZCVQG, values[n++] = &e->xpsr;
    if (!write) {
        ids[n - 1] = UC_ARM_REG_XPSR;
    }
    if (with_fp) {
        for (int i = 0; i < 16; i++) {
            ids[n] = UC_ARM_REG_D0 + i, values[n++] = &regs->s[2 * i];
        }
        ids[n] = UC_ARM_REG_FPSCR, values[n++] = &regs->fpscr;
    }
    if (write) {
        uc_reg_write_batch(e->uc, ids, values, n);
    } else {
        uc_reg_read_batch(e->uc, ids, values, n);
    }
}

// disarm makes the instruction that is about to run harmless. Unicorn cannot
// stop inside an IT block, but Go has the true registers by now, so all that
// matters is that no store reaches memory. Every address that can be formed
// from this value, however it is indexed, lies above 0xDB000000, where nothing
// is mapped. Moved into CONTROL, it changes nothing.
static void disarm(const engine *e) {
    const uint32_t nowhere = 0xFC000000 | CONTROL_FPCA;
    for (int i = 0; i < PC; i++) {
        uc_reg_write(e->uc, core_ids[i], &nowhere);
    }
}

static inline uint32_t operand(const engine *e, const node *n) {
    return read_reg(e, n->base) + (read_reg(e, n->index) << n->shift) + n->arg;
}

// The outcome of a probe that the hook cannot settle, and no node wants.
enum { UNSETTLED = 0x100 };

static inline int probe_access(const engine *e, const node *n) {
    const page_table *pages = n->flags & FLAG_STORE ? &e->s->stores : &e->s->loads;
    uint32_t addr = operand(e, n), misalign = addr & n->align_mask;
    uint8_t window = window_at(pages, addr);
    if (window == 0 || window != window_at(pages, addr + n->last_byte) || (misalign && n->flags & FLAG_ALIGNED)) {
        return UNSETTLED;
    }
    return window << 2 | misalign;
}

// probe_line settles a hit. The cells of the cache for code come first.
static int probe_line(caches *c, bool data, uint32_t line) {
    uint32_t cell = data * CELLS_PER_CACHE + line;
    if (c->cells[cell] == 0) {
        return UNSETTLED;
    }
    if (!data && c->set_mask != 0) {
        c->sets[line & c->set_mask].newest = cell;
    } else {
        uint32_t entry = c->logs[data].end++;
        c->cells[entry] = cell, c->cells[cell] = entry;
    }
    return 1;
}

// choose returns the node that an outcome leads to, or NULL if it has none yet.
static const node *choose(const state *s, const node *n, int outcome) {
    while (n->want != outcome) {
        if (n->alt == 0) {
            return NULL;
        }
        n = &s->nodes[n->alt];
    }
    return &s->nodes[n->next];
}

// walk follows a tree to its Retire node. It returns NULL if a guard fails or
// the way is not known, and Go must decide.
static const node *walk(const engine *e, const node *n) {
    state *s = e->s;
    while (n != NULL && n->kind != RETIRE) {
        int outcome = UNSETTLED;
        switch (n->kind) {
        case PROBE_ACCESS:
            outcome = probe_access(e, n);
            break;
        case PROBE_FLAGS:
            outcome = n->arg >> (read_id(e, UC_ARM_REG_APSR) >> 28) & 1;
            break;
        case PROBE_ZERO:
            outcome = operand(e, n) == 0;
            break;
        case PROBE_LINE:
            outcome = probe_line(&s->caches, false, n->arg);
            break;
        case PROBE_DATA_LINE:
            outcome = probe_line(&s->caches, true, (operand(e, n) >> n->last_byte) % MAX_LINES);
            break;
        case GUARD_FETCH:
            outcome = !window_at(&s->fetches, n->addr) || !window_at(&s->fetches, n->addr + n->last_byte);
            break;
        case GUARD_FP:
            outcome = !s->fp_ready;
            break;
        }
        n = choose(s, n, outcome);
    }
    return n;
}

// next_leaf returns the Retire node of the instruction after the last one, or
// NULL to stop before it. Unicorn is about to execute pc.
static const node *next_leaf(engine *e, uint32_t pc) {
    state *s = e->s;
    node *n = &s->nodes[s->at];
    if (s->left <= 0) {
        return NULL;
    }
    if (n->kind == GUARD_STACK) {
        uint32_t sp = read_reg(e, SP);
        bool above = (n->flags & FLAG_CEILING) && sp + n->arg > s->stack_ceiling;
        if (sp < s->stack_floor || sp % 4 != 0 || above) {
            return NULL;
        }
        n = &s->nodes[s->at = n->next];
    } else if (n->kind == DISPATCH) {
        const jump *j = &s->jumps[(pc >> 1 ^ n->context >> 3) & s->slot_mask];
        if (j->addr == pc && j->context == n->context && j->node != 0) {
            n = &s->nodes[s->at = j->node];
        }
    }
    if (++n->heat > e->hot) {
        return NULL;
    }
    const node *leaf = walk(e, n);
    if (leaf != NULL) {
        return leaf;
    }
    transfer(e, false, false);
    uint32_t id = embsimResolve(e->handle);
    return id == 0 ? NULL : &s->nodes[id];
}

static void stop(engine *e) {
    transfer(e, false, e->s->fp_ready);
    e->stopping = true;
    e->reached[0] = e->reached[1] = e->s->regs.r[PC];
    if ((uint8_t)e->s->nodes[e->s->at].context != 0) {
        disarm(e);
    }
    uc_emu_stop(e->uc);
}

// count adds an instruction that is about to run to the tally.
static void count(const engine *e, const node *leaf) {
    node_count *c = &e->s->tally->nodes[leaf - e->nodes];
    c->runs++;
    if (c->first_case != 0) {
        uint32_t index = read_reg(e, leaf->index);
        e->s->tally->cases[c->first_case + (index < CASES_PER_TABLE ? index : CASES_PER_TABLE - 1)]++;
    }
}

// The credit counts instructions in its low half.
static const int64_t ONE_CYCLE = 1LL << 32;

// settle writes to the state what has been paid from the credit, and ends that.
static void settle(engine *e) {
    if (e->lent > 0) {
        int64_t spent = e->lent - e->credit;
        e->s->left -= spent / ONE_CYCLE, e->s->instructions += spent % ONE_CYCLE, e->s->at = e->next - e->nodes;
    }
    e->credit = e->lent = 0;
}

// consider is the whole of the hook. Unicorn is about to execute pc.
static __attribute__((noinline)) void consider(engine *e, uint32_t pc) {
    state *s = e->s;
    if (e->stopping) {
        e->reached[1] = pc;
        disarm(e);
        // Earlier versions put off a stop that is asked for inside an IT block. From
        // 2.1.3 on Unicorn cancels it, so it is asked for until the block has ended.
        uc_emu_stop(e->uc);
        return;
    }
    settle(e);
    // Unicorn calls no hook for an instruction whose IT condition fails. Those
    // changed nothing, so they can be paid for, or stopped at, after the fact.
    const node *leaf = e->first;
    e->first = NULL;
    for (;; leaf = NULL) {
        if (leaf == NULL && (leaf = next_leaf(e, pc)) == NULL) {
            stop(e);
            return;
        }
        s->left -= leaf->arg, s->instructions++, s->at = leaf->next;
        if (s->following) {
            s->trail[s->trail_len++ % MAX_TRAIL] = leaf - s->nodes;
        }
        if (e->counting) {
            count(e, leaf);
        }
        if (leaf->addr == pc || !(leaf->flags & FLAG_LATE)) {
            break;
        }
    }
    if (leaf->addr != pc) {
        e->diverged = true;
        stop(e);
        disarm(e);
    } else if (e->hot == UINT32_MAX && !s->following) {
        e->next = &s->nodes[s->at], e->credit = e->lent = s->left * ONE_CYCLE;
    }
}

// Where Unicorn runs alone, most instructions are paid for from a credit, and
// the state is brought up to date only when one needs more thought.
static inline void charge(engine *e, const node *leaf) {
    e->credit -= (int64_t)leaf->arg * ONE_CYCLE + 1;
    e->next = &e->nodes[leaf->next];
    if (__builtin_expect(e->counting, false)) {
        count(e, leaf);
    }
}

static void on_instruction(uc_engine *uc, uint64_t address, uint32_t size, void *data);

// hindsight pays for the condition at n, which Unicorn has gone past. That needs
// no look at the flags: an IT skipped the instruction, or the PC tells.
static __attribute__((noinline)) void hindsight(engine *e, uint32_t pc, const node *n) {
    for (; n->kind == PROBE_FLAGS; n = &e->nodes[n->alt]) {
        const node *leaf = &e->nodes[n->next];
        if (leaf->kind == RETIRE && leaf->flags & FLAG_LATE && ((uint8_t)n->context != 0 || e->nodes[leaf->next].addr == pc)) {
            charge(e, leaf);
            on_instruction(NULL, pc, 0, e);
            return;
        }
    }
    consider(e, pc);
}

static __attribute__((noinline)) void probe_once(engine *e, uint32_t pc, const node *n) {
    // An instruction in an IT block has passed if Unicorn asks about it.
    n = choose(e->s, n, n->kind == PROBE_ACCESS ? probe_access(e, n) : 1);
    if (n != NULL && n->kind == RETIRE) {
        charge(e, n);
    } else {
        consider(e, pc);
    }
}

static void on_instruction(uc_engine *uc, uint64_t address, uint32_t size, void *data) {
    (void)uc, (void)size;
    engine *e = data;
    const node *n = e->next;
    if (e->credit <= 0) {
        consider(e, address);
    } else if (n->addr != address) {
        hindsight(e, address, n);
    } else if (n->kind == RETIRE) {
        charge(e, n);
    } else if (n->kind == PROBE_ACCESS || (n->kind == PROBE_FLAGS && (uint8_t)n->context != 0)) {
        probe_once(e, address, n);
    } else if (!(n->flags & FLAG_LATE)) {
        consider(e, address);
    }
}

static uc_err configure(engine *e) {
    // UC_MODE_MCLASS would force a Cortex-M33, whatever model is chosen.
    uc_err err = uc_open(UC_ARCH_ARM, UC_MODE_THUMB, &e->uc);
    if (err == UC_ERR_OK) {
        err = uc_ctl_set_cpu_model(e->uc, UC_CPU_ARM_CORTEX_M4);
    }
    // Exits, of which there are none, are cheaper than an end address.
    if (err == UC_ERR_OK) {
        err = uc_ctl_exits_enable(e->uc);
    }
    // Without FPCA the first floating-point instruction would reset FPSCR. The
    // write to the flags makes Unicorn look at CONTROL again.
    const uint32_t control = CONTROL_FPCA, flags = 0;
    if (err == UC_ERR_OK) {
        err = uc_reg_write(e->uc, UC_ARM_REG_CONTROL, &control);
    }
    if (err == UC_ERR_OK) {
        err = uc_reg_write(e->uc, UC_ARM_REG_APSR_NZCV, &flags);
    }
    uc_hook hook;
    return err != UC_ERR_OK ? err : uc_hook_add(e->uc, &hook, UC_HOOK_CODE, on_instruction, e, 1, 0);
}

// Unicorn exits the process if it cannot map its buffer, so the room is tried
// first. The lock keeps two engines from counting on the same room.
uc_err engine_open(engine *e) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const size_t size = (size_t)(1024 + 192) << 20; // with some for the C heap and other threads
    uc_err err = UC_ERR_NOMEM;
    pthread_mutex_lock(&lock);
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (room != MAP_FAILED) {
        munmap(room, size);
        err = configure(e);
    }
    pthread_mutex_unlock(&lock);
    return err;
}

uc_err engine_run(engine *e, uint32_t leaf) {
    state *s = e->s;
    e->first = &s->nodes[leaf];
    e->stopping = false, e->nodes = s->nodes, e->counting = s->counting;
    transfer(e, true, s->fp_ready);
    uc_err err = uc_emu_start(e->uc, s->regs.r[PC] | 1, 0, 0, 0);
    settle(e);
    if (e->stopping) {
        return UC_ERR_OK; // whatever the disarmed instructions did
    }
    transfer(e, false, s->fp_ready);
    // A branch out of Thumb state or to where Unicorn cannot fetch, an EXC_RETURN
    // for one, ends the run before any hook. Go finds out what it means.
    bool unfetchable = err == UC_ERR_FETCH_UNMAPPED || err == UC_ERR_EXCEPTION || !(e->xpsr & THUMB_BIT);
    return unfetchable && e->first == NULL ? UC_ERR_OK : err;
}

// The size is a size_t before Unicorn 2.1.4, and a uint64_t from then on. These
// are different types on macOS, where C converts between them and cgo does not.
uc_err engine_map(engine *e, uint32_t addr, void *bytes, uint32_t size) {
    return uc_mem_map_ptr(e->uc, addr, size, UC_PROT_ALL, bytes);
}

uc_err engine_forget(engine *e, uint64_t addr, uint64_t size) { return uc_ctl_remove_cache(e->uc, addr, addr + size); }
