/* Reads names and marks into a table. The fault takes one row too many. */
#include <stdio.h>

struct pupil { char name[20]; int mark; };

int main(void) {
    struct pupil pupils[10];
    char line[80];
    int count = 0;
    double sum = 0;
    while (count < 10 + FAULT && fgets(line, sizeof line, stdin))
        if (sscanf(line, "%19s %d", pupils[count].name, &pupils[count].mark) == 2) sum += pupils[count++].mark;
    for (int i = 0; i < count; i++) printf("%-20s %3d\n", pupils[i].name, pupils[i].mark);
    if (count) printf("mean %.1f\n", sum / count);
}
