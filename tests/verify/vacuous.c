struct node { struct node *next; int value; };

//@ shape endless(struct node *x) = \cell(x) && endless(x->next);

//@ requires \list(x, next) && x == \null && x != \null;
void by_facts(struct node *x) {}

//@ requires \list(x, next) && x != \null && x->next == x;
void by_shape(struct node *x) {}

//@ requires \list(x, next); requires 3 < \length(x, next) < 2;
void by_length(struct node *x) {}

//@ requires \cycle(x, next) && \forall struct node *a; a \in \nodes(x) ==> 0 < a->value < 1;
void by_cells(struct node *x) {}

//@ requires endless(x);
void by_definition(struct node *x) {}
