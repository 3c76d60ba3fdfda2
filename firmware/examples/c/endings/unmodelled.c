// Waits for the Ethernet controller, which embsim does not model, to say that it is ready.
#include "runtime.h"

#define PMT_CTRL REG(0x40200084)

int main(void) {
    while (!(PMT_CTRL & 1)) {}
    return 0;
}
