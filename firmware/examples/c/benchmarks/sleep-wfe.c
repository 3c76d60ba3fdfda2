// The same by WFE, which QEMU does not sleep in.
#define SLEEP "wfe"
#include "sleep-wfi.c"
