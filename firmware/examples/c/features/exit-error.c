// Any reason but ADP_Stopped_ApplicationExit is a failure, whatever status comes with it.
#include "runtime.h"

int main(void) {
    say("reporting a run-time error");
    SEMIHOST(SYS_EXIT_EXTENDED, ADP_RUNTIME_ERROR, 0);
    return 2;
}
