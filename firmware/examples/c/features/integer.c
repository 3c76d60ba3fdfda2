// Integer and DSP instructions on awkward values. Each line is a hash of the results and of APSR's flags.
#include "runtime.h"

static const uint32_t values[] = {
    0, 1, 31, 32, 33, 0xFF, 0x100, 0x7FFF8000, 0x80007FFF, 0x7F80FF01, 0x12345678, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF,
};

// The code has its operands in r0 to r3 and leaves its results in r0 and r1.
struct operation {
    const char *name;
    void (*code)(void);
};
extern const struct operation operations[], operations_end[];

#define OPERATION(code)                                                  \
    ".pushsection .rodata.names; 1: .asciz \"" code "\"; .popsection;"   \
    ".pushsection .text.operations; 2: " code "; bx lr; .popsection;"    \
    ".word 1b, 2b + 1\n"
#define BINARY(op) OPERATION(op " r0, r2, r3")
#define UNARY(op) OPERATION(op " r0, r2")
#define FOUR(op) OPERATION(op " r0, r1, r2, r3")
#define PARALLEL(prefix)                                                  \
    BINARY(prefix "add8") BINARY(prefix "add16") BINARY(prefix "sub8")    \
    BINARY(prefix "sub16") BINARY(prefix "asx") BINARY(prefix "sax")

__asm__(".syntax unified; .thumb; .pushsection .rodata.operations; .balign 4; operations:"
        BINARY("adds") BINARY("adcs") BINARY("subs") BINARY("sbcs") BINARY("rsbs") BINARY("ands") BINARY("orns")
        BINARY("eors") BINARY("bics") BINARY("lsls") BINARY("lsrs") BINARY("asrs") BINARY("rors") UNARY("rrxs")
        UNARY("muls") UNARY("cmn") UNARY("teq") UNARY("mvns") OPERATION("ands r0, r2, r3, lsr #32")
        OPERATION("orrs r0, r2, #0x80000000") OPERATION("adcs r0, r2, r3, ror #7")
        BINARY("udiv") BINARY("sdiv") UNARY("clz") UNARY("rbit") UNARY("rev") UNARY("rev16") UNARY("revsh")
        OPERATION("bfi r0, r2, #5, #20") OPERATION("sbfx r0, r2, #7, #9") OPERATION("ubfx r0, r2, #1, #31")
        OPERATION("ssat r0, #9, r2, asr #3") OPERATION("usat r0, #7, r2, lsl #1")
        OPERATION("ssat16 r0, #5, r2") OPERATION("usat16 r0, #5, r2")
        OPERATION("pkhbt r0, r2, r3, lsl #4") OPERATION("pkhtb r0, r2, r3, asr #20")
        OPERATION("sxtab r0, r2, r3, ror #8") OPERATION("uxtah r0, r2, r3, ror #24") BINARY("sxtab16") UNARY("uxtb16")
        BINARY("qadd") BINARY("qsub") BINARY("qdadd") BINARY("qdsub") BINARY("sel") BINARY("usad8") FOUR("usada8")
        PARALLEL("s") PARALLEL("q") PARALLEL("sh") PARALLEL("u") PARALLEL("uq") PARALLEL("uh")
        FOUR("mla") FOUR("mls") FOUR("umull") FOUR("smull") FOUR("umlal") FOUR("smlal") FOUR("umaal")
        BINARY("smultb") FOUR("smlabt") BINARY("smulwt") FOUR("smlawb") FOUR("smlaltt") BINARY("smuad")
        BINARY("smusdx") FOUR("smladx") FOUR("smlsd") FOUR("smlald") FOUR("smlsldx") BINARY("smmulr")
        FOUR("smmla") FOUR("smmlsr")
        "operations_end: .popsection");

static uint32_t apply(uint32_t hash, void (*code)(void), uint32_t a, uint32_t b, uint32_t c) {
    uint32_t apsr = hash & 0xF00F0000;
    register uint32_t r0 __asm__("r0") = c, r1 __asm__("r1") = a, r2 __asm__("r2") = b, r3 __asm__("r3") = c;
    __asm__("msr apsr_nzcvqg, %2; blx %5; mrs %2, apsr"
            : "+r"(r0), "+r"(r1), "+r"(apsr) : "r"(r2), "r"(r3), "r"(code) : "lr", "cc");
    return mix(mix(mix(hash, r0), r1), apsr);
}

int main(void) {
    for (const struct operation *op = operations; op < operations_end; op++) {
        uint32_t hash = 0;
        for (size_t i = 0; i < COUNT(values); i++) {
            for (size_t j = 0; j < COUNT(values); j++) {
                hash = apply(hash, op->code, values[(i + j) % COUNT(values)], values[i], values[j]);
            }
        }
        say("%08x %s", hash, op->name);
    }
    return 0;
}
