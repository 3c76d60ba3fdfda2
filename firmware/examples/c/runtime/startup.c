// The vector table and the way to main.
#include "runtime.h"

extern uint32_t _sidata[], _sdata[], _edata[], _sbss[], _ebss[], _stack_start[];
int main(void);

void Reset_Handler(void) {
    for (uint32_t *from = _sidata, *to = _sdata; to < _edata;) *to++ = *from++;
    for (uint32_t *to = _sbss; to < _ebss;) *to++ = 0;
    exit(main());
}

void Default_Handler(void) {
    say("unexpected exception %u: CFSR=%08x HFSR=%08x", MRS(ipsr), CFSR, HFSR);
    exit(1);
}

#define SYSTEM_HANDLERS(X)                                                                   \
    X(NMI, NMI) X(HARDFAULT, HardFault) X(MEMMANAGE, MemManage) X(BUSFAULT, BusFault)        \
    X(USAGEFAULT, UsageFault) X(SVCALL, SVC) X(DEBUGMON, DebugMon) X(PENDSV, PendSV) X(SYSTICK, SysTick)
#define IRQS(X)                                                                              \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)    \
    X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31)

#define DECLARE(number, name) void name##_Handler(void) __attribute__((weak, alias("Default_Handler")));
#define DECLARE_IRQ(n) DECLARE(IRQ0 + n, IRQ##n)
SYSTEM_HANDLERS(DECLARE)
IRQS(DECLARE_IRQ)

#define ENTRY(number, name) [number] = name##_Handler,
#define ENTRY_IRQ(n) [IRQ0 + n] = IRQ##n##_Handler,
__attribute__((section(".vectors"))) const vector vectors[] = {
    (vector)_stack_start, Reset_Handler, SYSTEM_HANDLERS(ENTRY) IRQS(ENTRY_IRQ)
};

// SPSEL is changed by reading CONTROL each time, because the function may set FPCA.
__attribute__((naked)) void call_on_process_stack(__attribute__((unused)) void (*function)(void),
                                                  __attribute__((unused)) uint32_t top) {
    __asm__("push {r4, lr}; msr psp, r1;"
            "mrs r1, control; orr r1, #2; msr control, r1; isb;"
            "blx r0;"
            "mrs r1, control; bic r1, #2; msr control, r1; isb;"
            "pop {r4, pc}");
}
