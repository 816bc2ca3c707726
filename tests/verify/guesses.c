struct both { struct both *prev, *next; };
struct tree { struct tree *low, *high; };
struct holder { struct tree *root; int size; };

int is_single(struct both *list) { return list && !list->next; }
int is_short(struct holder *holder) { return !holder->root || !holder->root->low; }
int is_leaf(struct tree *tree) { return !tree->low && !tree->high; }
