/* With its ghost code each function keeps its contract. Without it, only the `harmless_` ones do. */
#define LEAVE return 1
struct pair { int first, second; };
int total;
//@ ghost int calls;

/*@ assigns total;
    ensures total == 1; */
void set(void) { total = 1; }

//@ ensures \result == 1;
int writes_a_variable(void) {
    int x = 0;
    //@ ghost x++;
    return x;
}

//@ ensures total == 1;
void writes_a_global(void) { /*@ ghost total = 1; */ }

/*@ requires \valid(p);
    ensures p->first == 1; */
void writes_through_a_ghost(struct pair *p) { /*@ ghost struct pair *q = p; q->first = 1; */ }

/*@ requires \valid(p);
    ensures *p == 1; */
void writes_an_element(int *p) { /*@ ghost int *q = p; q[0] = 1; */ }

//@ ensures total == 1;
void calls_a_function(void) { /*@ ghost set(); */ }

//@ ensures \result == 1;
int returns(void) {
    //@ ghost LEAVE;
    return 0;
}

//@ ensures \result == 1;
int spins(void) {
    //@ ghost while (1) {}
    return 0;
}

//@ ensures \result == 1;
int guards_real_code(void) {
    int x = 1;
    //@ ghost if (0)
    x = 0;
    return x;
}

//@ ensures \result == 1;
int takes_a_branch(void) {
    int x = 0;
    if (x)
        //@ ghost Here_instead: ;
        x = 1;
    return x;
}

//@ ensures \result == 1;
int shadows(void) {
    int x = 0;
    {
        //@ ghost int x = 1;
        return x;
    }
}

//@ ensures \result == 1;
int joins_an_expression(void) { return 0 /*@ ghost + 1 */; }

/*@ requires 0 <= n < 10;
    ensures \result == n; */
int harmless_bookkeeping(int n) {
    //@ ghost int seen[2]; struct pair both;
    //@ ghost seen[0] = n; both.first = n;
    /*@ ghost if (n > 0) { calls = 1; } else { calls = 0; } */
    //@ ghost Before:
    n = n + 0;
    //@ assert n == \at(n, Before);
    return n;
}
