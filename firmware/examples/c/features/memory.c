// The memory map of mps2-an386: its RAMs, their mirrors, and the bit-band aliases.
#include "fault.h"
#include "mps2.h"

static volatile uint32_t word;

static uint32_t alias(const volatile void *address, int bit) {
    uint32_t a = (uint32_t)address;
    return (a & 0xF0000000) + 0x02000000 + (a & 0xFFFFF) * 32 + bit * 4;
}

static void memories(void) {
    static const struct { uint32_t address, mirror; } places[] = {
        {0x003FFFFC, 0x007FFFFC}, {0x01000000, 0x01004000}, {0x01003FFC, 0x0100FFFC},
        {0x20200000, 0x20600000}, {0x21000000, 0x21000000}, {0x21FFFFFC, 0x21FFFFFC},
    };
    for (size_t i = 0; i < COUNT(places); i++) {
        uint32_t before = REG(places[i].address);
        REG(places[i].address) = 0x11223300 + i;
        REG8(places[i].mirror + 3) = 0xAA;
        say("%08x held %x, now %08x; %08x reads %08x", places[i].address, before, REG(places[i].address),
            places[i].mirror, REG(places[i].mirror));
    }
    TRY("ldr r0, [r1]", 0, 0x24000000);
    TRY("ldr r0, [r1]", 0, 0x44000000);
}

static void bit_band(void) {
    word = 0xF0;
    REG(alias(&word, 0)) = 1;
    REG(alias(&word, 31)) = 0xFF;
    REG(alias(&word, 4)) = 0xFE;
    say("only bit 0 of the value counts: %08x", word);
    REG8(alias(&word, 9)) = 1;
    REG16(alias(&word, 18)) = 1;
    say("by byte and halfword: %08x", word);
    say("read back: %x %x %x %x", REG(alias(&word, 31)), REG(alias(&word, 30)), REG8(alias(&word, 9)),
        REG16(alias(&word, 18)));

    REG(0x200FFFFC) = 0;
    REG(0x23FFFFFC) = 1;
    say("the last bit of the region: %08x", REG(0x200FFFFC));

    TIMER0->reload = 0x1000;
    REG(alias(&TIMER0->reload, 20)) = 1;
    REG(alias(&TIMER0->reload, 12)) = 0;
    say("a peripheral's register: %08x, bit 20 reads %x", TIMER0->reload, REG(alias(&TIMER0->reload, 20)));
}

int main(void) {
    memories();
    bit_band();
    return 0;
}
