// A status whose low byte is zero. A shell would read it as success.
#include "runtime.h"

int main(void) { return 256; }
