// 350 KB of code that runs once, as start-up code and test suites do.
#define FUNCTIONS 4000
#define PASSES 1

#include "spread.h"
