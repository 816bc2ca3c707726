/* A small block below a trie grows in place into a node, which lies deeper than the buffer is long. */
#include "../../engines/sl/arrays/common.h"

struct node { int is_end; struct node *child[5]; };
static void clear(struct node *at, char *path, int depth) {
    path[depth] = 0;
    for (int i = 0; i < 5; i++)
        if (at->child[i]) clear(at->child[i], path, depth + 1);
    free(at);
}
int main(void) {
    char path[2];
    struct node *root = sure(calloc(1, sizeof *root)), *middle = sure(calloc(1, sizeof *root));
    void *small = sure(malloc(8));
    root->child[0] = middle, middle->child[0] = small;
    struct node *grown = sure(realloc(small, sizeof *grown));
    if ((void *)grown != small) abort();
    memset(grown, 0, sizeof *grown);
    while (ANY) {}
    clear(root, path, 0);
}
