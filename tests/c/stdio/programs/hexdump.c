/* Prints bytes in rows of sixteen. The fault prints a `char` that may be negative. */
#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int file = argc > 1 ? open(argv[1], O_RDONLY) : 0;
    if (file < 0) return perror(argv[1]), 1;
    char row[16], digits[3];
    ssize_t size;
    for (unsigned long offset = 0; (size = read(file, row, sizeof row)) > 0; offset += size) {
        printf("%08lx ", offset);
        for (ssize_t i = 0; i < size; i++) {
            sprintf(digits, "%02x", FAULT ? row[i] : (unsigned char)row[i]);
            printf(" %s", digits);
        }
        for (ssize_t i = 0; i < size; i++) putchar(isprint((unsigned char)row[i]) ? row[i] : '.');
        putchar('\n');
    }
    return close(file) != 0;
}
