/* Each row of a matrix is a block of its own. */
#include "common.h"

int main(void) {
    size_t rows = up_to(1000), columns = up_to(1000);
    double **matrix = sure(malloc(rows * sizeof *matrix));
    for (size_t r = 0; r < rows; r++) matrix[r] = sure(malloc(columns * sizeof(double)));
    for (size_t r = 0; r < rows; r++)
        for (size_t c = 0; c < EITHER(columns, rows); c++) matrix[r][c] = 0;
    while (rows) free(matrix[--rows]);
    free(matrix);
}
