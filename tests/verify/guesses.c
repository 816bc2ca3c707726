struct both { struct both *prev, *next; };
struct tree { struct tree *low, *high; };
struct holder { struct tree *root; int size; };

int is_single(struct both *list) { return list && !list->next; }
int is_empty(struct holder *holder) { return !holder->root; }
int is_leaf(struct tree *tree) { return !tree->low && !tree->high; }
