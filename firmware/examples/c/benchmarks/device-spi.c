// A blocking SPI driver, which polls a flag for each byte.
#include "device.h"

static uint32_t work(void) {
    uint32_t hash = 0;
    start_spi();
    for (int i = 0; i < 300000; i++) hash = mix(hash, exchange(i));
    return hash;
}
