// The core's registers and special instructions. Names and section numbers are those of the
// ARMv7-M Architecture Reference Manual (DDI 0403E).
#pragma once

#include <stdint.h>

#define REG(address) (*(volatile uint32_t *)(address))
#define REG16(address) (*(volatile uint16_t *)(address))
#define REG8(address) (*(volatile uint8_t *)(address))
#define BIT(n) (1u << (n))

// Exception numbers, B1.5.2.
enum { NMI = 2, HARDFAULT, MEMMANAGE, BUSFAULT, USAGEFAULT, SVCALL = 11, DEBUGMON, PENDSV = 14, SYSTICK, IRQ0 };

// The System Control Block, B3.2.
#define ICTR REG(0xE000E004)
#define CPUID REG(0xE000ED00)
#define ICSR REG(0xE000ED04)
#define VTOR REG(0xE000ED08)
#define AIRCR REG(0xE000ED0C)
#define SCR REG(0xE000ED10)
#define CCR REG(0xE000ED14)
#define SHPR(exception) REG8(0xE000ED14 + (exception))
#define SHCSR REG(0xE000ED24)
#define CFSR REG(0xE000ED28)
#define HFSR REG(0xE000ED2C)
#define DFSR REG(0xE000ED30)
#define MMFAR REG(0xE000ED34)
#define BFAR REG(0xE000ED38)
#define CPACR REG(0xE000ED88)
#define STIR REG(0xE000EF00)
#define FPCCR REG(0xE000EF34)
#define FPCAR REG(0xE000EF38)
#define FPDSCR REG(0xE000EF3C)

#define ICSR_NMIPENDSET BIT(31)
#define ICSR_PENDSVSET BIT(28)
#define ICSR_PENDSVCLR BIT(27)
#define ICSR_PENDSTSET BIT(26)
#define ICSR_PENDSTCLR BIT(25)
#define ICSR_RETTOBASE BIT(11)
#define AIRCR_VECTKEY 0x05FA0000u
#define AIRCR_PRIGROUP(n) ((n) << 8)
#define AIRCR_SYSRESETREQ BIT(2)
#define SCR_SLEEPONEXIT BIT(1)
#define SCR_SEVONPEND BIT(4)
#define CCR_NONBASETHRDENA BIT(0)
#define CCR_USERSETMPEND BIT(1)
#define CCR_UNALIGN_TRP BIT(3)
#define CCR_DIV_0_TRP BIT(4)
#define CCR_BFHFNMIGN BIT(8)
#define CCR_STKALIGN BIT(9)
#define SHCSR_SVCALLPENDED BIT(15)
#define SHCSR_FAULTS_ENABLED (7u << 16)
#define CFSR_MMARVALID BIT(7)
#define CFSR_BFARVALID BIT(15)
#define CPACR_PRIVILEGED (0x5u << 20)
#define CPACR_FULL (0xFu << 20)
#define FPCCR_ASPEN BIT(31)
#define FPCCR_LSPEN BIT(30)
#define FPCCR_LSPACT BIT(0)

// SysTick, B3.3.
#define SYST_CSR REG(0xE000E010)
#define SYST_RVR REG(0xE000E014)
#define SYST_CVR REG(0xE000E018)
#define SYST_CALIB REG(0xE000E01C)
#define SYST_ENABLE BIT(0)
#define SYST_TICKINT BIT(1)
#define SYST_CLKSOURCE BIT(2)
#define SYST_COUNTFLAG BIT(16)

// The NVIC, B3.4. The examples use the first 32 interrupts.
#define NVIC_ISER REG(0xE000E100)
#define NVIC_ICER REG(0xE000E180)
#define NVIC_ISPR REG(0xE000E200)
#define NVIC_ICPR REG(0xE000E280)
#define NVIC_IABR REG(0xE000E300)
#define NVIC_IPR(irq) REG8(0xE000E400 + (irq))

// The MPU, B3.5.
#define MPU_TYPE REG(0xE000ED90)
#define MPU_CTRL REG(0xE000ED94)
#define MPU_RNR REG(0xE000ED98)
#define MPU_RBAR REG(0xE000ED9C)
#define MPU_RASR REG(0xE000EDA0)
#define MPU_ENABLE BIT(0)
#define MPU_HFNMIENA BIT(1)
#define MPU_PRIVDEFENA BIT(2)
#define RBAR_VALID BIT(4)
#define RASR_ENABLE BIT(0)
#define RASR_SRD(mask) ((mask) << 8)
#define RASR_AP(n) ((n) << 24)
#define RASR_XN BIT(28)
#define RASR_NO_ACCESS RASR_AP(0)
#define RASR_PRIVILEGED RASR_AP(1)
#define RASR_FULL RASR_AP(3)
#define RASR_READ_ONLY RASR_AP(6)

// Debug and trace, C1.6 to C1.8.
#define DEMCR REG(0xE000EDFC)
#define DEMCR_TRCENA BIT(24)
#define ITM_STIM(port) (0xE0000000 + 4 * (port))
#define ITM_TER REG(0xE0000E00)
#define ITM_TCR REG(0xE0000E80)
#define ITM_LAR REG(0xE0000FB0)
#define ITM_ITMENA BIT(0)
#define DWT_CTRL REG(0xE0001000)
#define DWT_CYCCNT REG(0xE0001004)
#define DWT_CYCCNTENA BIT(0)
#define DWT_NOCYCCNT BIT(25)

// The special-purpose registers, B1.4.
#define CONTROL_NPRIV BIT(0)
#define CONTROL_SPSEL BIT(1)
#define CONTROL_FPCA BIT(2)
#define XPSR_IPSR 0x1FFu
#define XPSR_REALIGNED BIT(9)
#define XPSR_T BIT(24)
#define XPSR_IT 0x0600FC00u

// EXC_RETURN values, B1.5.8.
#define RETURN_TO_HANDLER 0xFFFFFFF1u
#define RETURN_TO_THREAD_MSP 0xFFFFFFF9u
#define RETURN_TO_THREAD_PSP 0xFFFFFFFDu

#define ASM(code) __asm__ volatile(code ::: "memory")
#define MRS(name) ({ uint32_t v_; __asm__ volatile("mrs %0, " #name : "=r"(v_) :: "memory"); v_; })
#define MSR(name, value) __asm__ volatile("msr " #name ", %0; isb" :: "r"(value) : "memory", "cc")
#define SP() ({ uint32_t v_; __asm__ volatile("mov %0, sp" : "=r"(v_)); v_; })

// What exception entry pushes, B1.5.6. The last two fields are there only if bit 4 of EXC_RETURN is clear.
struct frame {
    uint32_t r0, r1, r2, r3, r12, lr, pc, xpsr;
    uint32_t s[16], fpscr;
};

// Defines a handler whose body sees the stacked `frame` and its `exc_return`.
#define HANDLER(name)                                                                 \
    __attribute__((naked)) void name(void) {                                          \
        __asm__("mov r1, lr; tst lr, #4; ite eq; mrseq r0, msp; mrsne r0, psp;"       \
                "b " #name "_body");                                                  \
    }                                                                                 \
    __attribute__((used)) static void name##_body(__attribute__((unused)) struct frame *frame, \
                                                  __attribute__((unused)) uint32_t exc_return)

// Makes a write to a system register take effect before the next instruction.
static inline void barrier(void) { ASM("dsb; isb"); }

static inline void mask_interrupts(void) { ASM("cpsid i"); }
static inline void unmask_interrupts(void) { ASM("cpsie i; isb"); }

static inline void enable_irq(int irq, uint8_t priority) {
    NVIC_IPR(irq) = priority;
    NVIC_ISER = BIT(irq);
    barrier();
}

static inline void pend_irqs(uint32_t mask) {
    NVIC_ISPR = mask;
    barrier();
}

static inline void write_icsr(uint32_t bits) {
    ICSR = bits;
    barrier();
}

static inline void enable_fpu(void) {
    CPACR = CPACR_FULL;
    barrier();
}

static inline void mpu_region(int n, const volatile void *base, uint32_t size, uint32_t attributes) {
    MPU_RBAR = (uint32_t)base | RBAR_VALID | n;
    MPU_RASR = attributes | (__builtin_ctz(size) - 1) << 1 | RASR_ENABLE;
    barrier();
}

static inline void mpu_control(uint32_t bits) {
    MPU_CTRL = bits;
    barrier();
}

static inline _Noreturn void system_reset(void) {
    AIRCR = AIRCR_VECTKEY | AIRCR_SYSRESETREQ;
    barrier();
    for (;;) {}
}

// Sleeps until a handler makes the condition true. The test is made with interrupts masked, so that one
// that comes just before the WFI still ends it.
#define SLEEP_UNTIL(condition)                                  \
    do {                                                        \
        for (mask_interrupts(); !(condition); mask_interrupts()) { \
            ASM("wfi");                                         \
            unmask_interrupts();                                \
        }                                                       \
        unmask_interrupts();                                    \
    } while (0)
