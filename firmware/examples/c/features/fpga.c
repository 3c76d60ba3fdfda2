// The FPGA's own registers on mps2-an386: LEDs, buttons, counters and the Serial Communication Controller.
#include "mps2.h"

static void leds_and_counters(void) {
    FPGAIO->led = ~0u;
    say("LED=%x BUTTON=%x PRESCALE=%x", FPGAIO->led, FPGAIO->button, FPGAIO->prescale);

    FPGAIO->clk1hz = 1000;
    FPGAIO->clk100hz = 5000;
    FPGAIO->counter = 0x80000000;
    while (FPGAIO->clk100hz < 5003) {}
    say("the counters go on from what was written: %d %d", FPGAIO->clk1hz - 1000 < 30,
        FPGAIO->counter - 0x80000000 >= 20 * MILLISECOND);

    FPGAIO->prescale = 999;
    uint32_t start = FPGAIO->counter;
    while (FPGAIO->counter - start < 50) {}
    say("PSCNTR reloads from PRESCALE: %d", FPGAIO->pscntr <= 999);
}

enum { START = BIT(31), WRITE = BIT(30), OSCILLATOR = 1 << 20 };

static void configure(uint32_t control) {
    SCC->control = START | control;
    say("CFGCTRL=%08x CFGSTAT=%x CFGDATA_RTN=%u", SCC->control, SCC->status, SCC->data_return);
}

static void controller(void) {
    say("AID=%08x ID=%08x", REG(0x4002FFF8), REG(0x4002FFFC));
    SCC->cfg[1] = 0xA5;
    say("CFG0=%x CFG1=%x CFG3=%x CFG4=%x", SCC->cfg[0], SCC->cfg[1], SCC->cfg[3], SCC->cfg[4]);
    for (int n = 0; n < 4; n++) configure(OSCILLATOR | n);
    SCC->data_out = 12000000;
    configure(WRITE | OSCILLATOR | 1);
    configure(OSCILLATOR | 1);
}

int main(void) {
    leds_and_counters();
    controller();
    return 0;
}
