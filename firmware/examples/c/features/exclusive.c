// The local exclusive monitor. STREX gives 0 when it stores and 1 when it does not.
#include "fault.h"

static volatile uint32_t word, counter, ticks;

void SVC_Handler(void) {}

// Tries to complete the pair that Thread mode began.
void PendSV_Handler(void) {
    uint32_t failed;
    __asm__ volatile("strex %0, %2, %1" : "=&r"(failed), "+Q"(word) : "r"(0xBAD));
    say("in a handler: %u", failed);
}

void SysTick_Handler(void) {
    counter += 0x10000;
    if (++ticks == 20) {
        SYST_CSR = 0;
        ICSR = ICSR_PENDSTCLR;
    }
}

#define CHECK(code) (word = 0x11111111, say("%s: %u", code, ATTEMPT(code "; mov r0, r2", 0x22222222, &word)), \
                     say("  word=%08x", word))

int main(void) {
    CHECK("strex r2, r0, [r1]");
    CHECK("ldrex r2, [r1]; strex r2, r0, [r1]");
    CHECK("ldrexh r2, [r1]; strexh r2, r0, [r1]");
    CHECK("ldrexb r2, [r1]; strexb r2, r0, [r1]");
    CHECK("ldrex r2, [r1]; strex r2, r0, [r1]; adds r0, #1; strex r2, r0, [r1]");
    CHECK("ldrex r2, [r1]; clrex; strex r2, r0, [r1]");
    CHECK("ldrex r2, [r1]; svc #0; strex r2, r0, [r1]");

    __asm__ volatile("ldrex r0, %0" :: "Q"(word) : "r0");
    write_icsr(ICSR_PENDSVSET);

    // No increment is lost, wherever the interrupts land.
    SYST_RVR = 1009;
    SYST_CSR = SYST_CLKSOURCE | SYST_TICKINT | SYST_ENABLE;
    uint32_t added = 0;
    for (; ticks < 20; added++) __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
    say("the handler's share of the counter: %x", counter - added);
    return 0;
}
