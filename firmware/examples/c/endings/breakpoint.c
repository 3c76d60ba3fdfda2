// A plain BKPT, with which programs written for a debug probe often end.
#include "runtime.h"

int main(void) {
    say("done");
    ASM("bkpt");
    return 1;
}
