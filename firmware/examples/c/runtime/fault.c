#include "fault.h"

volatile struct fault fault;

HANDLER(HardFault_Handler) {
    uint32_t cfsr = CFSR, hfsr = HFSR;
    if (fault.exception) {
        say("a second fault: exception %u, CFSR=%08x, pc=%08x", MRS(ipsr), cfsr, frame->pc);
        exit(1);
    }
    fault = (struct fault){
        .exception = MRS(ipsr), .exc_return = exc_return, .cfsr = cfsr, .hfsr = hfsr, .shcsr = SHCSR,
        .address = cfsr & CFSR_MMARVALID ? MMFAR : cfsr & CFSR_BFARVALID ? BFAR : 0,
        .r0 = frame->r0, .r1 = frame->r1, .r2 = frame->r2, .pc = frame->pc, .xpsr = frame->xpsr,
        .origin = frame->r3,
    };
    CFSR = cfsr;
    HFSR = hfsr;
    frame->pc = frame->r12;
    frame->xpsr = (frame->xpsr & ~XPSR_IT) | XPSR_T;
    MSR(control, MRS(control) & ~CONTROL_NPRIV);
}

void MemManage_Handler(void) __attribute__((alias("HardFault_Handler")));
void BusFault_Handler(void) __attribute__((alias("HardFault_Handler")));
void UsageFault_Handler(void) __attribute__((alias("HardFault_Handler")));

void report(const char *what, uint32_t result) {
    static const char *const names[] = {"HardFault", "MemManage", "BusFault", "UsageFault"};
    if (!fault.exception) {
        say("%s: r0=%08x", what, result);
        return;
    }
    uint32_t offset = fault.pc - fault.origin;
    bool near = offset < 64;
    say("%s: %s at %s%x CFSR=%08x HFSR=%08x address=%08x r0=%08x", what, names[fault.exception - HARDFAULT],
        near ? "+" : "", near ? offset : fault.pc, fault.cfsr, fault.hfsr, fault.address, fault.r0);
}
