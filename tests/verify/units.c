#include <stdlib.h>

void test_frees(void) { free(malloc(1)); }
void test_leaks(void) { malloc(1); }
int helper(int *p) { return *p; }
