struct node { struct node *next; };

//@ lemma wrong: \forall struct node *x, *y; \lseg(x, y, next) ==> \list(x, next);

/*@ requires \list(x, next);
    ensures shape: \list(x, next);
    ensures beyond: \forall integer n; n * n >= 0; */
void walk(struct node *x) {
    //@ loop variant \length(x, next);
    while (x) x = x->next;
}
