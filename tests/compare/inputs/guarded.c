#include <assert.h>
#define LIMIT 100 + 1
void reach_error(void) { assert(0); }

/*@ requires n < 100; */
int count(int n) {
    int sum = 2;
    //@ ghost int steps = 100;
    //@ loop invariant sum < 100;
    for (int i = 3; i < n; i++) {
        sum += /*@ assert i < 100; */ 4;
        assert(sum < 100);
        if (sum > 100) { reach_error(); }
        switch (n) { case 100: sum = 'a'; }
    }
    return sum;
}
