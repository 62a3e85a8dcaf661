#include "empty.h"
#define AMOUNT 6
