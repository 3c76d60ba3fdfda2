// The semihosting calls that need no host files, and an exit status of its own.
#include "fault.h"

static void console(void) {
    semihost(SYS_WRITE0, "SYS_WRITE0\n");
    for (const char *s = "SYS_WRITEC\n"; *s; s++) semihost(SYS_WRITEC, s);

    int in = open(":tt", OPEN_READ), out = open(":tt", OPEN_WRITE), err = open(":tt", OPEN_APPEND);
    say("SYS_WRITE leaves %d", SEMIHOST(SYS_WRITE, out, (uint32_t)"to standard output\n", 19));
    say("SYS_WRITE leaves %d", SEMIHOST(SYS_WRITE, err, (uint32_t)"to standard error\n", 18));
    say("an empty write leaves %d", SEMIHOST(SYS_WRITE, out, (uint32_t)"", 0));

    char line[32] = "";
    int left = SEMIHOST(SYS_READ, in, (uint32_t)line, 5);
    say("SYS_READ leaves %d of 5: %s", left, line);
    say("SYS_CLOSE: %d", SEMIHOST(SYS_CLOSE, err));
    say("again: %d", SEMIHOST(SYS_CLOSE, err));
    say("errno %d", semihost(SYS_ERRNO, 0));
    say("a write to it leaves %d", SEMIHOST(SYS_WRITE, err, (uint32_t)"lost", 4));
}

static void features(void) {
    int fd = open(":semihosting-features", OPEN_READ);
    char magic[8] = "";
    int length = SEMIHOST(SYS_FLEN, fd), left = SEMIHOST(SYS_READ, fd, (uint32_t)magic, 4);
    say("features: %d bytes, %s, %d left, a terminal: %d", length, magic, left, SEMIHOST(SYS_ISTTY, fd));
    SEMIHOST(SYS_SEEK, fd, 4);
    left = SEMIHOST(SYS_READ, fd, (uint32_t)magic, 3);
    say("byte 0 is %x, %d left", magic[0], left);
    SEMIHOST(SYS_CLOSE, fd);
    say("opening it to write: %d", open(":semihosting-features", OPEN_WRITE));
}

static void errors(void) {
    say("SYS_ISERROR: %d %d %d", SEMIHOST(SYS_ISERROR, 0) != 0, SEMIHOST(SYS_ISERROR, 5) != 0,
        SEMIHOST(SYS_ISERROR, -1) != 0);
    say("a bad mode: %d", open(":tt", 12));
    say("errno %d", semihost(SYS_ERRNO, 0));
    say("a bad pointer: %d", semihost(SYS_OPEN, (void *)NOWHERE));
    say("errno %d", semihost(SYS_ERRNO, 0));
}

static void environment(void) {
    char line[256];
    uint32_t block[2] = {(uint32_t)line, sizeof line};
    int result = semihost(SYS_GET_CMDLINE, block);
    say("SYS_GET_CMDLINE: %d, its length is right: %d", result, block[1] == strlen(line));
    say("with no room: %d", SEMIHOST(SYS_GET_CMDLINE, (uint32_t)line, 0));

    struct { uint32_t heap_base, heap_limit, stack_base, stack_limit; } info;
    SEMIHOST(SYS_HEAPINFO, (uint32_t)&info);
    REG(info.heap_base) = REG(info.stack_base - 4);
    say("SYS_HEAPINFO gives RAM, in order: %d",
        info.heap_base < info.heap_limit && info.stack_limit < info.stack_base);
}

static void clocks(void) {
    uint64_t before, after;
    semihost(SYS_ELAPSED, &before);
    int start = semihost(SYS_CLOCK, 0), time = semihost(SYS_TIME, 0);
    while (semihost(SYS_CLOCK, 0) < start + 2) {
        for (volatile int i = 0; i < 1000; i++) {}
    }
    semihost(SYS_ELAPSED, &after);
    say("SYS_TICKFREQ: %u", semihost(SYS_TICKFREQ, 0));
    say("SYS_CLOCK and SYS_ELAPSED advance: %d, SYS_TIME does not go back: %d", after > before,
        (uint32_t)semihost(SYS_TIME, 0) >= (uint32_t)time);
}

int main(void) {
    console();
    features();
    errors();
    environment();
    clocks();
    return 42;
}
