// The FPU's part in exceptions: CPACR, CONTROL.FPCA, extended frames and lazy stacking.
#include "fault.h"

#define SET_S(n, value) ({ __asm__ volatile("vmov s" #n ", %0" :: "r"(value)); })
#define S(n) ({ uint32_t v_; __asm__ volatile("vmov %0, s" #n : "=r"(v_) :: "memory"); v_; })
#define SET_FPSCR(value) __asm__ volatile("vmsr fpscr, %0" :: "r"(value))
#define FPSCR() ({ uint32_t v_; __asm__ volatile("vmrs %0, fpscr" : "=r"(v_) :: "memory"); v_; })

static uint32_t process_stack[256] ALIGNED(1024);
static void (*volatile in_handler)(struct frame *);
static bool extended;

// QEMU sets a bit of FPCCR that only ARMv8-M has; see manual/core.c.
static void show(const char *when, struct frame *frame) {
    if (!extended) return;
    say("  %s: CONTROL=%x FPCCR=%08x stacked s0=%x s15=%x FPSCR=%08x", when, MRS(control), FPCCR & ~BIT(10),
        frame->s[0], frame->s[15], frame->fpscr);
}

HANDLER(SVC_Handler) {
    say("  EXC_RETURN=%08x, a frame of %u bytes, FPCAR points into it: %d", exc_return,
        (frame->r0 & ~7) - (uint32_t)frame, FPCAR == (uint32_t)frame->s);
    extended = !(exc_return & BIT(4));
    show("on entry", frame);
    if (in_handler) in_handler(frame);
}

static void use_fpu(struct frame *frame) {
    say("  the handler starts with FPSCR=%08x", FPSCR() & 0x07C00000);
    SET_S(0, 0xBAD0), SET_S(15, 0xBAD15), SET_S(16, 0xBAD16);
    show("after using the FPU", frame);
}

static void edit_frame(struct frame *frame) {
    (void)S(0);
    frame->s[0] = 0xED17;
}

HANDLER(IRQ0_Handler) {
    say("  nested: EXC_RETURN=%08x", exc_return);
    SET_S(0, 0xBAD0);
}

static void be_preempted(struct frame *frame) {
    pend_irqs(BIT(0));
    show("after a nested handler used the FPU", frame);
}

// The stack below SP is filled first, to show which parts of the frame are written.
static void call(void (*function)(struct frame *)) {
    in_handler = function;
    __asm__ volatile("mov r0, sp; mov r1, #0x55555555; movs r2, #32;"
                     "1: str r1, [r0, #-4]!; subs r2, #1; bne 1b;"
                     "mov r0, sp; svc #0" ::: "r0", "r1", "r2", "cc", "memory");
}

static void round_trip(const char *title, void (*function)(struct frame *)) {
    say("%s", title);
    SET_S(0, 0xA0), SET_S(15, 0xA15), SET_S(16, 0xA16);
    SET_FPSCR(0x80400001);
    call(function);
    uint32_t control = MRS(control), fpccr = FPCCR;
    say("  back: CONTROL=%x LSPACT=%d s0=%x s15=%x s16=%x FPSCR=%08x", control, fpccr & FPCCR_LSPACT, S(0), S(15),
        S(16), FPSCR());
}

static void access_control(void) {
    say("-- the FPU is off after reset");
    TRY("vadd.f32 s0, s0, s0", 0, 0);
    TRY("vmrs r0, fpscr", 5, 0);
    TRY("vpush {s0}", 0, 0);
    TRY("cmp r0, r0; it ne; vmovne r0, s0", 5, 0);
    say("CONTROL=%x", MRS(control));

    say("-- privileged access only");
    CPACR = CPACR_PRIVILEGED;
    barrier();
    TRY(DROP_PRIVILEGE "vmov s0, r0", 5, 0);
    TRY("vmov s0, r1; vmov r0, s0", 0, 5);

    say("-- full access");
    CPACR = ~0u;
    barrier();
    say("CPACR=%08x CONTROL=%x", CPACR, MRS(control));
    report("vadd.f64", ATTEMPT(".inst.w 0xEE300B00", 0, 0));

    say("-- off again, for code that has already run");
    for (int i = 0; i < 3; i++) {
        MSR(control, 0);
        CPACR = i == 1 ? 0 : CPACR_FULL;
        barrier();
        TRY("vmov s0, r1; vmov r0, s0", 0, 5);
    }
}

// Saving the context late can fault, though entry did not.
static void use_fpu_with_frame_protected(struct frame *) {
    mpu_region(0, process_stack, sizeof process_stack, RASR_READ_ONLY);
    mpu_control(MPU_ENABLE | MPU_PRIVDEFENA);
    TRY("vmov s0, r0", 0, 0);
    mpu_control(0);
}

static void lazy_fault(void) {
    say("lazy: the space has become read-only");
    SET_S(0, 0xA0);
    call(use_fpu_with_frame_protected);
}

static void lazy_on_process_stack(void) { round_trip("lazy, on the process stack", use_fpu); }

int main(void) {
    SHCSR = SHCSR_FAULTS_ENABLED;
    SHPR(SVCALL) = 0x80;
    enable_irq(0, 0x40);
    access_control();

    say("without FPCA the frame is basic");
    MSR(control, 0);
    call(NULL);

    FPDSCR = 0x03800000;
    round_trip("lazy: space is reserved and never written", NULL);
    round_trip("lazy: the handler's first FP instruction saves the context", use_fpu);
    round_trip("lazy: so does a nested handler's", be_preempted);
    round_trip("lazy: once saved, the frame is what is restored", edit_frame);
    call_on_process_stack(lazy_on_process_stack, END(process_stack));
    call_on_process_stack(lazy_fault, END(process_stack));

    FPCCR = FPCCR_ASPEN;
    round_trip("without LSPEN, entry saves the context", use_fpu);

    FPCCR = 0;
    MSR(control, 0);
    round_trip("without ASPEN, nothing does", use_fpu);
    return 0;
}
