// Reset: the first SP and PC, data loaded at its physical address, and what SYSRESETREQ clears and keeps.
#include "mps2.h"

extern uint32_t _sdata[], _sidata[];

static volatile uint32_t initialised = 0xC0FFEE;
static volatile uint32_t boots NOINIT;
static uint32_t process_stack[256] ALIGNED(8);

static void show_state(void) {
    say("  IPSR=%x CONTROL=%x PRIMASK=%x BASEPRI=%x FAULTMASK=%x", MRS(ipsr), MRS(control), MRS(primask),
        MRS(basepri), MRS(faultmask));
    say("  SP is just below the first vector: %d", (uint32_t)vectors[0] - SP() < 128);
    say("  VTOR=%x AIRCR=%08x SCR=%x CCR=%x SHCSR=%x SHPR3=%x", VTOR, AIRCR, SCR, CCR, SHCSR, REG(&SHPR(12)));
    say("  ISER=%x ISPR=%x IABR=%x IPR0=%x SYST_CSR=%x", NVIC_ISER, NVIC_ISPR, NVIC_IABR, NVIC_IPR(0), SYST_CSR);
    say("  CPACR=%x FPCCR=%08x MPU_CTRL=%x MPU_RASR=%x", CPACR, FPCCR, MPU_CTRL, MPU_RASR);
    say("  timer CTRL=%x RELOAD=%x, UART CTRL=%x, LEDs=%x", TIMER0->ctrl, TIMER0->reload, UART0->ctrl, FPGAIO->led);
    say("  data=%x, loaded at %s and run at %08x", initialised, (uint32_t)_sidata < 0x10000 ? "flash" : "RAM", _sdata);
}

void IRQ0_Handler(void) {
    pend_irqs(BIT(0));
    MSR(basepri, 0x20);
    MSR(control, CONTROL_NPRIV);
    ASM("cpsid if");
    VTOR = 0x20001000;
    system_reset();
}

static void change_everything(void) {
    initialised = 0;
    enable_fpu();
    ASM("vmov s0, r0");
    SCR = SCR_SEVONPEND;
    CCR |= CCR_DIV_0_TRP;
    SHCSR = SHCSR_FAULTS_ENABLED;
    SHPR(PENDSV) = 0xE0;
    SYST_RVR = 0xFFFFFF;
    SYST_CSR = SYST_ENABLE;
    mpu_region(0, 0, 0x10000, RASR_READ_ONLY);
    mpu_control(MPU_ENABLE | MPU_PRIVDEFENA);
    TIMER0->reload = ~0u;
    TIMER0->ctrl = TIMER_ENABLE;
    start_uart(UART0, UART_TX_ENABLE);
    FPGAIO->led = 3;
    enable_irq(0, 0x40);
    pend_irqs(BIT(0));
}

int main(void) {
    say("boot %u", ++boots);
    show_state();
    if (boots == 1) {
        AIRCR = AIRCR_SYSRESETREQ;
        barrier();
        say("a request without the key does nothing");
        system_reset();
    }
    if (boots == 2) call_on_process_stack(change_everything, END(process_stack));
    return 0;
}
