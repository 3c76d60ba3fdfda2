// Each single-precision instruction on ordinary and special values, in every rounding mode and with flush-to-zero
// and default NaN. Each line is a hash of the results and of FPSCR's flags.
#include "runtime.h"

static const uint32_t values[] = {
    0x00000000, 0x80000000, 0x3F800000, 0xBFC00000, 0x40490FDB, 0x3EAAAAAB, 0x4B800001, 0xCF000000, 0x477FE000,
    0x7F7FFFFF, 0x00800000, 0x00000001, 0x807FFFFF, 0x7F800000, 0xFF800000, 0x7FC00123, 0x7F800123,
};
static const uint32_t modes[] = {0, 1 << 22, 2 << 22, 3 << 22, BIT(24), BIT(25), BIT(26)};

static void sweep(const char *name, uint32_t (*operation)(uint32_t, uint32_t, uint32_t, uint32_t *fpscr)) {
    uint32_t hash = 0;
    for (size_t m = 0; m < COUNT(modes); m++) {
        for (size_t i = 0; i < COUNT(values) * COUNT(values); i++) {
            uint32_t fpscr = modes[m];
            uint32_t result = operation(values[i % 5], values[i / COUNT(values)], values[i % COUNT(values)], &fpscr);
            hash = mix(mix(hash, result), fpscr);
        }
    }
    say("%08x %s", hash, name);
}

#define OPERATIONS(X)                                                                                         \
    X(add, "vadd.f32 s0, s1, s2") X(sub, "vsub.f32 s0, s1, s2") X(mul, "vmul.f32 s0, s1, s2")                 \
    X(nmul, "vnmul.f32 s0, s1, s2") X(div, "vdiv.f32 s0, s1, s2") X(root, "vsqrt.f32 s0, s1")                 \
    X(mla, "vmla.f32 s0, s1, s2") X(mls, "vmls.f32 s0, s1, s2") X(nmla, "vnmla.f32 s0, s1, s2")               \
    X(nmls, "vnmls.f32 s0, s1, s2") X(fused, "vfma.f32 s0, s1, s2") X(fms, "vfms.f32 s0, s1, s2")             \
    X(fnma, "vfnma.f32 s0, s1, s2") X(fnms, "vfnms.f32 s0, s1, s2") X(absolute, "vabs.f32 s0, s1")            \
    X(neg, "vneg.f32 s0, s1") X(cmp, "vcmp.f32 s1, s2") X(cmpe, "vcmpe.f32 s1, #0")                           \
    X(to_int, "vcvt.s32.f32 s0, s1") X(to_uint, "vcvtr.u32.f32 s0, s1") X(from_int, "vcvt.f32.s32 s0, s1")    \
    X(from_uint, "vcvt.f32.u32 s0, s1") X(to_fixed, "vmov s0, s1; vcvt.s16.f32 s0, s0, #8")                   \
    X(from_fixed, "vmov s0, s1; vcvt.f32.u32 s0, s0, #12") X(to_half, "vcvtb.f16.f32 s0, s1")                 \
    X(from_half, "vcvtt.f32.f16 s0, s1")

#define DEFINE(name, code)                                                                            \
    static uint32_t name(uint32_t d, uint32_t n, uint32_t m, uint32_t *fpscr) {                       \
        __asm__("vmov s0, %0; vmov s1, s2, %2, %3; vmsr fpscr, %1;" code "; vmrs %1, fpscr; vmov %0, s0" \
                : "+r"(d), "+r"(*fpscr) : "r"(n), "r"(m));                                            \
        return d;                                                                                     \
    }
OPERATIONS(DEFINE)

int main(void) {
    enable_fpu();
#define SWEEP(name, code) sweep(code, name);
    OPERATIONS(SWEEP)
    return 0;
}
