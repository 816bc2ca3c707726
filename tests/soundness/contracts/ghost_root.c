#include <stdlib.h>

//@ ghost int *kept;

int main(void) {
    int *p = malloc(sizeof *p);
    //@ ghost kept = p;
    return 0;
}
