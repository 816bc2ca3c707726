#include "../drive.h"
#include <stdint.h>
#include <stdio.h>
int main(void) {
    char buffer[8];
    strcpy(buffer, "ab");
    strcat(buffer, "c\n");
    char *copy = must(strdup(buffer));
    assert(strlen(copy) == 4 && strcmp(copy, buffer) == 0 && strchr(copy, 'c') == copy + 2 && atoi(" -12") == -12);
    memmove(copy + 1, copy, 3);
    assert(memcmp(copy, "aabc", 5) == 0 && strstr(copy, "bc") == copy + 2);
    char *longer = realloc(copy, 16);
    if (longer == NULL) { free(copy); return 1; }
    printf("%s %d %.2s\n", longer, 3, buffer);
    free((void *)(((uintptr_t)longer | 1) & ~(uintptr_t)1));
    int *zeros = must(calloc(4, sizeof *zeros));
    assert(zeros[3] == 0);
    free(zeros);
    return 0;
}
