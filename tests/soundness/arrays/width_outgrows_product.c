/* The width grows after the matrix is allocated. */
#include <stdlib.h>

int __VERIFIER_nondet_int(void);

int main(void) {
    int height = __VERIFIER_nondet_int();
    if (height < 1 || height > 99) return 0;
    int width = __VERIFIER_nondet_int();
    if (width < 1 || width > 99) return 0;
    char *matrix = malloc(height * width);
    if (!matrix) return 0;
    while (width < 99 && __VERIFIER_nondet_int()) width++;
    for (int i = 0; i < height; i++)
        for (int j = 0; j < width; j++) matrix[i * width + j] = 0;
    free(matrix);
}
