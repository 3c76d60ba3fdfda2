// Output and exit through semihosting.
#include <stdarg.h>

#include "runtime.h"

int semihost(int operation, const volatile void *argument) {
    register int r0 __asm__("r0") = operation;
    register const volatile void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

int open(const char *name, int mode) { return SEMIHOST(SYS_OPEN, (uint32_t)name, mode, strlen(name)); }

void exit(int status) {
    for (;;) SEMIHOST(SYS_EXIT_EXTENDED, ADP_APPLICATION_EXIT, status);
}

struct line {
    size_t length;
    char text[160];
};

// The last byte is kept for the newline.
static void put(struct line *line, char c) {
    if (line->length < sizeof line->text - 1) line->text[line->length++] = c;
}

static void put_number(struct line *line, uint32_t n, uint32_t base, int width) {
    if (n >= base || width > 1) put_number(line, n / base, base, width - 1);
    put(line, "0123456789abcdef"[n % base]);
}

void say(const char *format, ...) {
    static int stdout;
    struct line line;
    line.length = 0;
    va_list args;
    va_start(args, format);
    for (const char *f = format; *f; f++) {
        if (*f != '%') {
            put(&line, *f);
            continue;
        }
        int width = 0;
        while (*++f >= '0' && *f <= '9') width = 10 * width + *f - '0';
        uint32_t value = va_arg(args, uint32_t);
        if (*f == 'd' && (int32_t)value < 0) {
            put(&line, '-');
            value = -value;
        }
        if (*f == 's') {
            for (const char *s = (const char *)value; *s; s++) put(&line, *s);
        } else if (*f == 'c') {
            put(&line, value);
        } else {
            put_number(&line, value, *f == 'x' ? 16 : 10, width);
        }
    }
    va_end(args);
    line.text[line.length++] = '\n';
    if (!stdout) stdout = open(":tt", OPEN_WRITE);
    SEMIHOST(SYS_WRITE, stdout, (uint32_t)line.text, line.length);
}

static int checks, failures;

void expect(const char *what, uint32_t got, uint32_t want) {
    say("%s %s: got %x, want %x", got == want ? "ok  " : "FAIL", what, got, want);
    checks++;
    failures += got != want;
}

int verdict(void) {
    say("%d checks, %d failed", checks, failures);
    return failures != 0;
}
