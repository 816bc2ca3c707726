/* Safe as it stands. Each value of FAULT plants one fault that needs several cells to show. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

extern int __VERIFIER_nondet_int(void);

struct item { struct item *next, *prev; int colour; };
struct tree { struct tree *left, *right; struct item *items; };

static void *zeroed(size_t size) {
    void *block = malloc(size);
    if (block == NULL)
        abort();
    return memset(block, 0, size);
}

static void push(struct item **list, int colour) {
    struct item *item = zeroed(sizeof *item);
    item->colour = colour;
    item->next = *list;
    item->prev = NULL;
    if (*list != NULL && !(FAULT == 1 && (*list)->next != NULL))
        (*list)->prev = item;
    *list = item;
}

static void alternating_list(void) {
    struct item *list = NULL, *item;
    for (int colour = 0; __VERIFIER_nondet_int(); colour = !colour)
        push(&list, FAULT == 2 && list != NULL && list->next != NULL ? 1 : colour);
    for (item = list; item != NULL && item->next != NULL; item = item->next)
        assert(item->colour != item->next->colour);
    while (item != NULL) {
        struct item copy = *item;
        free(item);
        item = FAULT == 3 && copy.next != NULL ? copy.next : copy.prev;
    }
}

static void tree(void) {
    struct tree *root = NULL, **link;
    while (__VERIFIER_nondet_int()) {
        for (link = &root; *link != NULL;)
            link = __VERIFIER_nondet_int() ? &(*link)->left : &(*link)->right;
        *link = zeroed(sizeof **link);
        (*link)->left = (*link)->right = NULL;
    }
    while (root != NULL) {
        struct tree *next = root->left;
        if (next != NULL) {
            root->left = FAULT == 4 ? NULL : next->right;
            next->right = root;
        } else {
            next = root->right;
            free(root);
        }
        root = next;
    }
}

static void counted(void) {
    struct item *list = NULL;
    for (int n = 0; n < 9; n++)
        push(&list, n);
    for (int n = 8; n >= (FAULT == 5); n--) {
        struct item *next = list->next;
        assert(list->colour == n);
        free(list);
        list = next;
    }
}

int main(void) {
    PART();
    return 0;
}
