// The smallest program: one line and a successful exit.
#include "runtime.h"

int main(void) {
    say("Hello from a Cortex-M4F");
    return 0;
}
