/* Each element has a string of its own inside it. */
#include "common.h"

struct record { int id; char name[16]; };

int main(void) {
    struct record records[1000];
    char line[40];
    int count = 0;
    while (count < 1000 && fgets(line, sizeof line, stdin)) {
        snprintf(records[count].name, EITHER(sizeof records->name, sizeof line), "%s", line);
        count++;
    }
    for (int i = 0; i < count; i++) puts(records[i].name);
}
