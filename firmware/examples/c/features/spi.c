// The five PL022 SPI ports of mps2-an386, looped back on themselves.
#include "mps2.h"

typedef volatile struct { uint32_t cr0, cr1, dr, sr, cpsr, imsc, ris, mis; } spi;
enum { LOOPBACK = 1, ENABLE = 2, BUSY = 0x10, RX_HALF_FULL = 4, TWELVE_BITS = 11 };

int main(void) {
    static const uint32_t bases[] = {0x40020000, 0x40021000, 0x40025000, 0x40026000, 0x40027000};
    show_ids("SPI", (void *)bases[0]);
    for (size_t i = 0; i < COUNT(bases); i++) {
        spi *s = (spi *)bases[i];
        s->cr0 = TWELVE_BITS;
        s->cpsr = 10;
        s->imsc = RX_HALF_FULL;
        s->cr1 = LOOPBACK;
        for (int n = 0; n < 8; n++) s->dr = 0xFA00 + n;
        uint32_t filled = s->sr;
        s->cr1 = LOOPBACK | ENABLE;
        while (s->sr & BUSY) {}
        say("SPI%u: SR=%x, then SR=%x RIS=%x MIS=%x pending=%08x", i, filled, s->sr, s->ris, s->mis, NVIC_ISPR);
        uint32_t first = s->dr, last = 0;
        for (int n = 1; n < 8; n++) last = s->dr;
        NVIC_ICPR = ~0u;
        say("  received %x to %x: SR=%x MIS=%x", first, last, s->sr, s->mis);
    }
    return 0;
}
