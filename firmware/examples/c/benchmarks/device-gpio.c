// Bit-banging: a serial protocol on three pins, with four accesses to the port for each bit.
#include "device.h"

enum { CLOCK, DATA };

static uint32_t work(void) {
    uint32_t hash = 0;
    start_pins();
    for (int word = 0; word < 60000; word++) {
        uint32_t out = random_word(), in = 0;
        for (int bit = 0; bit < 32; bit++, out <<= 1) {
            set_pin(DATA, out >> 31), set_pin(CLOCK, true);
            in = in << 1 | input_pin();
            set_pin(CLOCK, false);
        }
        hash = mix(hash, in);
    }
    return hash;
}
