// Nothing but start-up.
#include "benchmark.h"

static uint32_t work(void) { return 0; }
