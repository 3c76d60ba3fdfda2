// A wild pointer, and the usual handler that never returns.
#include "fault.h"

void HardFault_Handler(void) {
    for (;;) {}
}

NOINLINE static uint32_t read_sensor(const volatile uint32_t *sensor) { return *sensor; }

int main(void) {
    say("the sensor reads %u", read_sensor((uint32_t *)NOWHERE));
    return 0;
}
