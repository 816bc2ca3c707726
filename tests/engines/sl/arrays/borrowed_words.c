/* An array of pointers into one line ends with NULL. */
#include "common.h"

int main(void) {
    char line[200], *words[64];
    int count = 0;
    if (!fgets(line, sizeof line, stdin)) return 0;
    for (char *word = strtok(line, " "); word && count < 63; word = strtok(NULL, " ")) words[count++] = word;
    EITHER(words[count] = NULL, );
    for (char **word = words; *word; word++) puts(*word);
}
