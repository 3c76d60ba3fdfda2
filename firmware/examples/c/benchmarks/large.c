// 350 KB of code that runs often enough to be translated, but not often enough to pay for that.
#define FUNCTIONS 4000
#define PASSES 60

#include "spread.h"
