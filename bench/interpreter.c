/* A run with no choice, for `interpreter.py`: it splits a text into words, counts them in a table, and frees it. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    struct entry *next;
    char *word;
    int count;
};

static struct entry *buckets[64];

static unsigned hash(const char *word) {
    unsigned value = 5381;
    for (; *word; word++) value = value * 33 + (unsigned char)*word;
    return value;
}

static void count(const char *word) {
    struct entry **link = &buckets[hash(word) % 64];
    while (*link && strcmp((*link)->word, word)) link = &(*link)->next;
    if (!*link) {
        if (!(*link = calloc(1, sizeof **link)) || !((*link)->word = strdup(word))) abort();
    }
    (*link)->count++;
}

static void clear(void) {
    for (int index = 0; index < 64; index++) {
        while (buckets[index]) {
            struct entry *first = buckets[index];
            buckets[index] = first->next;
            free(first->word);
            free(first);
        }
    }
}

int main(void) {
    for (int round = 0; round < 400; round++) {
        char word[32];
        int length = 0;
        for (const char *at = "A list, a tree and a table: each node of each is freed once, and none is lost."; *at; at++) {
            if (isalpha((unsigned char)*at)) {
                word[length++] = tolower((unsigned char)*at);
            } else if (length) {
                word[length] = 0, length = 0;
                count(word);
            }
        }
        if (round % 4 == 3) clear();
    }
}
