/* Functions from 0..n-1 to itself. */
#define FAMILY endofct
#define SIZES int n
#define SIZE_NAMES n
#define BASE n
#include "odometer.h"
