#include <stddef.h>

struct node { struct node *next; };

/*@ terminates \false; assigns \nothing; */
void server_ok(void) { for (;;) {} }

/*@ terminates n != 0; assigns \nothing; */
void waits_at_zero_ok(int n) { if (n == 0) for (;;) {} }

/*@ terminates n != 0; assigns \nothing; */
void waits_at_one_bad(int n) { if (n == 1) for (;;) {} }

/*@ terminates \false; terminates n == 1; assigns \nothing; */
void second_clause_bad(int n) { for (;;) {} }

/*@ terminates n == 1; terminates \false; assigns \nothing; */
void first_clause_bad(int n) { for (;;) {} }

/*@ assigns \nothing; */
void calls_the_server_bad(void) { server_ok(); }

/*@ terminates \false; assigns \nothing; */
void calls_the_server_ok(void) { server_ok(); }

/*@ terminates \false; assigns \nothing; */
int recurses_bad(int n) { return n == 5 ? recurses_bad(n) : 0; }

/*@ requires \cycle(x, next); terminates \false; */
void goes_round_ok(struct node *x) { for (;;) x = x->next; }

/*@ requires \cycle(x, next); */
void goes_round_bad(struct node *x) { for (;;) x = x->next; }

/*@ requires \list(x, next); terminates x != \null; ensures \list(x, next); */
void waits_if_empty_unknown(struct node *x) { while (!x) {} }

/*@ requires \list(x, next); terminates x == \null; ensures \list(x, next); */
void waits_if_empty_bad(struct node *x) { while (!x) {} }
