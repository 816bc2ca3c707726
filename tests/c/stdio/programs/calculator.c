/* Adds, subtracts and divides in postfix notation. The fault divides by any number. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    unsigned long stack[8];
    int depth = 0;
    for (int i = 1; i < argc; i++) {
        char *end;
        unsigned long number = strtoul(argv[i], &end, 10);
        if (end != argv[i] && !*end) {
            if (depth == 8) return puts("the stack is full"), 1;
            stack[depth++] = number;
            continue;
        }
        if (depth < 2) return printf("%s needs two numbers\n", argv[i]), 1;
        unsigned long right = stack[--depth];
        if (!strcmp(argv[i], "+")) stack[depth - 1] += right;
        else if (!strcmp(argv[i], "-")) stack[depth - 1] -= right;
        else if (!strcmp(argv[i], "/") && (FAULT || right)) stack[depth - 1] /= right;
        else return printf("%s is not possible\n", argv[i]), 1;
    }
    if (depth) printf("%lu\n", stack[depth - 1]);
}
