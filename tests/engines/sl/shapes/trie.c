/* A trie of numerals with at most 6 digits, which are spelt out again as it is freed. */
#include "../arrays/common.h"

struct node { int is_end; struct node *digits[10]; };
static void add(struct node *at, const char *text) {
    for (int i = 0; text[i]; i++) {
        struct node **link = &at->digits[text[i] - '0'];
        if (!*link) *link = sure(calloc(1, sizeof **link));
        at = *link;
    }
    at->is_end = 1;
}
static void clear(struct node *at, char *path, int depth) {
    path[depth] = 0;
    for (int digit = 0; digit < 10; digit++) {
        if (!at->digits[digit]) continue;
        path[depth] = (char)('0' + digit);
        clear(at->digits[digit], path, depth + 1);
    }
    free(at);
}
int main(void) {
    struct node *root = sure(calloc(1, sizeof *root));
    char text[7], path[EITHER(7, 6)];
    while (ANY) {
        int length = 0, letter;
        while (length < 6 && (letter = ANY + '0') > '0' && letter <= '9') text[length++] = (char)letter;
        text[length] = 0;
        add(root, text);
    }
    clear(root, path, 0);
    return 0;
}
