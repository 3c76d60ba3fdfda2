// Runs instructions that may fault, and recovers. A program that uses this gets handlers for the four faults.
#pragma once

#include "runtime.h"

// An address where neither board has anything.
#define NOWHERE 0x70000000u

// What the handler saw. `exception` is zero if there was no fault.
struct fault {
    uint32_t exception, exc_return, cfsr, hfsr, shcsr;
    uint32_t address;  // MMFAR or BFAR, if valid
    uint32_t r0, r1, r2, pc, xpsr;
    uint32_t origin;  // where the attempt's code begins
};

// The first fault of the last attempt.
extern volatile struct fault fault;

// Runs assembly code with two arguments in r0 and r1 and zero in r2, and gives r0. The code leaves r3 and r12
// alone: they hold its first address and the one at which the handler resumes.
#define ATTEMPT(code, a, b)                                                        \
    ({                                                                             \
        uint32_t a_ = (uint32_t)(a), b_ = (uint32_t)(b);                           \
        fault.exception = 0;                                                       \
        register uint32_t r0_ __asm__("r0") = a_;                                  \
        register uint32_t r1_ __asm__("r1") = b_;                                  \
        __asm__ volatile("movs r2, #0; adr.w r3, 8f; adr.w r12, 9f; 8:" code "; 9:" \
                         : "+r"(r0_), "+r"(r1_)                                    \
                         :                                                         \
                         : "r2", "r3", "r12", "lr", "cc", "memory");               \
        r0_;                                                                       \
    })

// Begins code that runs unprivileged. The code must fault, since only a handler can restore privilege.
#define DROP_PRIVILEGE "mrs r2, control; orr r2, #1; msr control, r2; isb; "

// Attempts the code and prints what came of it.
#define TRY(code, a, b) report(code, ATTEMPT(code, a, b))

// Prints the last attempt's fault, or its result if there was none.
void report(const char *what, uint32_t result);

// Unpacks ITSTATE from a stacked xPSR, B1.4.2.
static inline uint32_t itstate(uint32_t xpsr) { return (xpsr >> 8 & 0xFC) | (xpsr >> 25 & 3); }
