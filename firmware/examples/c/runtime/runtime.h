// What every example gets: start-up code, printing and an exit status, all through semihosting.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "armv7m.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define END(array) ((uint32_t)((array) + COUNT(array)))
#define ALIGNED(n) __attribute__((aligned(n)))
#define NOINIT __attribute__((section(".noinit")))
#define NOINLINE __attribute__((noipa))

// The initial stack pointer, then a handler for each exception and for the first 32 interrupts.
// A handler that the program does not define prints its number and exits with status 1.
typedef void (*vector)(void);
extern const vector vectors[IRQ0 + 32];

// Operation numbers and exit reasons from "Semihosting for AArch32 and AArch64", release 2.0.
enum {
    SYS_OPEN = 0x01, SYS_CLOSE, SYS_WRITEC, SYS_WRITE0, SYS_WRITE, SYS_READ, SYS_READC, SYS_ISERROR, SYS_ISTTY,
    SYS_SEEK, SYS_FLEN = 0x0C, SYS_TMPNAM, SYS_REMOVE, SYS_RENAME, SYS_CLOCK, SYS_TIME, SYS_SYSTEM, SYS_ERRNO,
    SYS_GET_CMDLINE = 0x15, SYS_HEAPINFO, SYS_EXIT = 0x18, SYS_EXIT_EXTENDED = 0x20,
    SYS_ELAPSED = 0x30, SYS_TICKFREQ,
};
enum { ADP_RUNTIME_ERROR = 0x20023, ADP_APPLICATION_EXIT = 0x20026 };
enum { OPEN_READ = 0, OPEN_UPDATE = 2, OPEN_WRITE = 4, OPEN_APPEND = 8 };

int semihost(int operation, const volatile void *argument);

// Makes a call that takes a block of words.
#define SEMIHOST(operation, ...) semihost(operation, (uint32_t[]){__VA_ARGS__})

int open(const char *name, int mode);
_Noreturn void exit(int status);

// Writes one line to standard output. It knows %s, %c, %d, %u and %x, the last three with a width that pads
// with zeros. QEMU allows semihosting only to privileged code.
void say(const char *format, ...);

// Prints a value beside the one that a manual gives.
void expect(const char *what, uint32_t got, uint32_t want);

// Prints how many expectations failed, and gives main's status.
int verdict(void);

// Folds a value into a hash, for results too many to print.
static inline uint32_t mix(uint32_t hash, uint32_t value) {
    hash = (hash ^ value) * 0x9E3779B1 + 1;
    return hash ^ hash >> 15;
}

// Calls a function in Thread mode on the process stack.
void call_on_process_stack(void (*function)(void), uint32_t top);

size_t strlen(const char *s);
void *memset(void *to, int byte, size_t n);
void *memcpy(void *to, const void *from, size_t n);
