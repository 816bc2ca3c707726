#include <stdlib.h>
int main(void) {
    char *p = malloc(1);
    p = 0;
}
