/* Functions from 0..n-1 to 0..k-1. */
#define FAMILY fct
#define SIZES int n, int k
#define SIZE_NAMES n, k
#define BASE k
#include "odometer.h"
