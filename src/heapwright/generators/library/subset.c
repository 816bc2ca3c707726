/* Subsets of 0..n-1, as their characteristic functions. */
#define FAMILY subset
#define SIZES int n
#define SIZE_NAMES n
#define BASE 2
#include "odometer.h"
