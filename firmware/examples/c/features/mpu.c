// The MPU: permissions, subregions, overlap, execute-never, the background map, and faults while stacking.
#include "fault.h"

static uint32_t area[256] ALIGNED(1024);
static uint32_t process_stack[256] ALIGNED(1024);
enum { CODE, RAM, FIRST, SECOND };

#define AT(offset) ((uint8_t *)area + (offset))
#define BX_LR 0x47704770
#define ALLOWED(code, address) (ATTEMPT(code, BX_LR, address), fault.exception == 0)

static void disable(int region) {
    MPU_RNR = region;
    MPU_RASR = 0;
    barrier();
}

static void registers(void) {
    say("MPU_TYPE=%08x", MPU_TYPE);
    MPU_RBAR = 0x20001000 | RBAR_VALID | 5;
    MPU_RASR = 0x130F8112;
    say("RBAR can select a region: RNR=%u RBAR=%08x RASR=%08x", MPU_RNR, MPU_RBAR, MPU_RASR);
    MPU_RBAR = 0x20002000 | 2;
    say("without VALID it does not: RNR=%u RBAR=%08x", MPU_RNR, MPU_RBAR);
    __asm__ volatile("ldm %1, {r2-r5}; stm %0, {r2-r5}"
                     :: "r"(&MPU_RBAR), "r"((uint32_t[]){0x20003016, 0x03000008, 0x20004017, 0x06000010})
                     : "r2", "r3", "r4", "r5", "memory");
    for (MPU_RNR = 6;; MPU_RNR = 7) {
        say("through the aliases: RBAR=%08x RASR=%08x", MPU_RBAR, MPU_RASR);
        if (MPU_RNR == 7) break;
    }
}

static void permissions(void) {
    static const int encodings[] = {0, 1, 2, 3, 5, 6, 7};
    for (size_t i = 0; i < COUNT(encodings); i++) {
        mpu_region(FIRST, area, 32, RASR_AP(encodings[i]));
        bool read = ALLOWED("ldr r0, [r1]", area), write = ALLOWED("str r0, [r1]", area);
        bool execute = ALLOWED("blx r1", AT(1));
        bool user_read = ALLOWED("ldrt r0, [r1]", area), user_write = ALLOWED("strt r0, [r1]", area);
        say("AP=%d: privileged read=%d write=%d execute=%d, unprivileged read=%d write=%d", encodings[i], read, write,
            execute, user_read, user_write);
    }

    say("-- a region of 32 bytes without access");
    mpu_region(FIRST, AT(32), 32, RASR_NO_ACCESS);
    TRY("ldr r0, [r1, #28]", 0, area);
    TRY("ldr r0, [r1, #32]", 0, area);
    TRY("strb r0, [r1, #63]", 0, area);
    TRY("ldr r0, [r1, #64]", 0, area);
    TRY("ldm r0!, {r1, r2}", AT(28), 0);
    TRY("ldrex r0, [r1, #32]", 0, area);
    TRY("pld [r1, #32]", 0, area);

    say("-- a store that is refused changes nothing");
    mpu_region(FIRST, area, sizeof area, RASR_READ_ONLY);
    TRY("str r0, [r1]", 0, area);
    TRY("strd r0, r2, [r1]", 0, area);
    say("%08x %08x", area[0], area[1]);

    say("-- privileged only");
    mpu_region(FIRST, area, sizeof area, RASR_PRIVILEGED);
    TRY(DROP_PRIVILEGE "ldr r0, [r1]", 0, area);
    TRY(DROP_PRIVILEGE "blx r1", 0, AT(1));

    say("-- execute-never");
    mpu_region(FIRST, AT(32), 32, RASR_FULL | RASR_XN);
    TRY("blx r1", 0, AT(33));
    TRY("blx r1", 0, AT(29));

    say("-- a peripheral");
    mpu_region(FIRST, (void *)0x40000000, 4096, RASR_READ_ONLY);
    TRY("str r0, [r1, #8]", 5, 0x40000000);
    TRY("ldr r0, [r1, #8]", 5, 0x40000000);
}

static void show_writable(const char *title) {
    char map[33] = "";
    for (int i = 0; i < 32; i++) {
        // QEMU applies a disabled subregion's answer to its whole page until the next write to the MPU.
        mpu_control(MPU_CTRL);
        map[i] = ALLOWED("str r0, [r1]", AT(32 * i)) ? 'w' : '.';
    }
    say("%s %s", map, title);
}

static void overlap(void) {
    mpu_region(FIRST, area, 1024, RASR_READ_ONLY | RASR_SRD(0x25));
    show_writable("disabled subregions fall through");
    mpu_region(FIRST, AT(256), 256, RASR_READ_ONLY | RASR_SRD(0x0A));
    show_writable("the smallest subregions");
    mpu_region(FIRST, area, 1024, RASR_READ_ONLY);
    mpu_region(SECOND, AT(512), 128, RASR_FULL);
    show_writable("the higher region wins");
    mpu_region(FIRST, AT(512), 128, RASR_READ_ONLY);
    mpu_region(SECOND, area, 1024, RASR_FULL);
    show_writable("even when it is larger");
    disable(SECOND);
    show_writable("unless it is disabled");
    disable(FIRST);
}

static volatile uint32_t seen_by_nmi;
void NMI_Handler(void) { seen_by_nmi = area[0]; }

static void background(void) {
    say("-- the background map serves privileged code, with PRIVDEFENA");
    TRY("ldr r0, [r1]", 5, 0x21000000);
    TRY("ldrt r0, [r1]", 5, 0x21000000);
    mpu_control(MPU_ENABLE);
    TRY("ldr r0, [r1]", 5, 0x21000000);
    TRY("ldr r0, [r1]", 5, &MPU_CTRL);
    mpu_control(MPU_ENABLE | MPU_PRIVDEFENA);

    say("-- without HFNMIENA the MPU is off at negative priorities");
    mpu_region(FIRST, area, 32, RASR_NO_ACCESS);
    write_icsr(ICSR_NMIPENDSET);
    say("NMI read %08x", seen_by_nmi);
    TRY("cpsid f; ldr r0, [r1]; cpsie f", 0, area);
    TRY("ldr r0, [r1]", 0, area);
    disable(FIRST);
}

// These faults leave no frame to read. The handler makes one that resumes where the SVC was.
static volatile uint32_t resume;
static void (*volatile in_svc)(void);

static void recover(void) {
    say("exception %u: CFSR=%08x SHCSR=%08x", MRS(ipsr), CFSR, SHCSR);
    CFSR = ~0u;
    SHCSR &= ~SHCSR_SVCALLPENDED;
    disable(FIRST);
    struct frame *frame = (struct frame *)&process_stack[128];
    frame->pc = resume;
    frame->xpsr = XPSR_T;
    MSR(psp, frame);
}

void SVC_Handler(void) { in_svc(); }
static void protect_stack(void) { mpu_region(FIRST, process_stack, sizeof process_stack, RASR_NO_ACCESS); }
static void lose_stack(void) { MSR(psp, NOWHERE); }

static void svc_with_stack(uint32_t top, void (*function)(void)) {
    in_svc = function;
    __asm__ volatile("adr.w r0, 1f; str r0, %0; msr psp, %1; movs r0, #2; msr control, r0; isb;"
                     "svc #0; 1: movs r0, #0; msr control, r0; isb"
                     : "=m"(resume) : "r"(top) : "r0", "r1", "r2", "r3", "r12", "lr", "cc", "memory");
}

static void stacking(void) {
    static vector table[IRQ0] ALIGNED(256) = {[MEMMANAGE] = recover, [BUSFAULT] = recover, [SVCALL] = SVC_Handler};
    VTOR = (uint32_t)table;
    SHPR(SVCALL) = 0x80;
    say("-- stacking into a guard region, and into nothing");
    protect_stack();
    svc_with_stack(END(process_stack), NULL);
    svc_with_stack(NOWHERE, NULL);
    say("-- unstacking from them");
    svc_with_stack(END(process_stack), protect_stack);
    svc_with_stack(END(process_stack), lose_stack);
}

int main(void) {
    SHCSR = SHCSR_FAULTS_ENABLED;
    for (size_t i = 0; i < COUNT(area); i++) area[i] = BX_LR;
    registers();
    mpu_region(CODE, 0, 0x400000, RASR_READ_ONLY);
    mpu_region(RAM, (void *)0x20000000, 0x400000, RASR_FULL);
    mpu_control(MPU_ENABLE | MPU_PRIVDEFENA);
    permissions();
    overlap();
    background();
    stacking();
    return 0;
}
