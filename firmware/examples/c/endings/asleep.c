// Waits for a timer's interrupt without having enabled it in the NVIC.
#include "mps2.h"

int main(void) {
    start_timer(TIMER0, MILLISECOND);
    ASM("wfi");
    return 0;
}
