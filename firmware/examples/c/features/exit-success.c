// SYS_EXIT takes a reason and no status. This reason means success.
#include "runtime.h"

int main(void) {
    say("leaving through SYS_EXIT");
    semihost(SYS_EXIT, (void *)ADP_APPLICATION_EXIT);
    return 2;
}
