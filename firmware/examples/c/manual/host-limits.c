// What embsim's semihosting does otherwise than QEMU's, as docs/run.md states it: time is virtual, files stay inside
// --host-dir, and no command runs. Its input is "x", and the folder above --host-dir holds outside.txt.
#include "mps2.h"

#define NAME(s) (uint32_t)(s), sizeof(s) - 1

void IRQ8_Handler(void) { stop_timer(TIMER0); }

static void virtual_time(void) {
    uint64_t before, after;
    int clock = semihost(SYS_CLOCK, 0), time = semihost(SYS_TIME, 0);
    semihost(SYS_ELAPSED, &before);
    enable_irq(TIMER0_IRQ, 0);
    start_timer(TIMER0, 2 * CORE_HZ);
    ASM("wfi");
    semihost(SYS_ELAPSED, &after);
    expect("SYS_CLOCK counts centiseconds of sleep", semihost(SYS_CLOCK, 0) - clock, 200);
    expect("SYS_TIME counts seconds", semihost(SYS_TIME, 0) - time, 2);
    expect("SYS_ELAPSED counts nanoseconds, here in millions", (uint32_t)(after - before) / 1000000, 2000);
}

int main(void) {
    virtual_time();
    expect("SYS_READC reads standard input", semihost(SYS_READC, 0), 'x');
    expect("a file inside the folder opens", open("inside.txt", OPEN_WRITE) > 0, true);
    expect("one outside does not", open("../outside.txt", OPEN_READ), -1);
    expect("nor can it be removed", SEMIHOST(SYS_REMOVE, NAME("../outside.txt")) != 0, true);
    expect("or replaced", SEMIHOST(SYS_RENAME, NAME("inside.txt"), NAME("../outside.txt")) != 0, true);
    expect("SYS_SYSTEM fails", SEMIHOST(SYS_SYSTEM, NAME("true")), -1);
    return verdict();
}
