// A fault in the HardFault handler has nowhere to escalate to, so the core locks up.
#include "fault.h"

void HardFault_Handler(void) { REG(NOWHERE) = CFSR; }

int main(void) {
    ASM("udf #0");
    return 0;
}
