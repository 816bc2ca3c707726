/* Two bit-fields share an offset. The clause is apart from the others, as it is refused with its file. */
struct flags { struct flags *next; unsigned low : 1, high : 1; };

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \forall struct flags *a; a \in \nodes(x) ==> a->high == 1; */
void other_bit(struct flags *x) { for (; x; x = x->next) { x->high = 0; x->low = 1; } }
