#include "../drive.h"
#define REPEAT(n) for (int i_ = 0; i_ < (n);) for (int once = 1; once; once = 0, i_++)
struct pair { int a, b; };
static struct pair swap(struct pair p) { int t = p.a; p.a = p.b; p.b = t; return p; }
static int twice(int n) { return 2 * n; }
static int count(void) { static int calls; return ++calls; }
static int sum(int n, const int numbers[]) { return n ? *numbers + sum(n - 1, numbers + 1) : 0; }
static void release(int **block) { free(*block); }
static int classify(int n) {
    switch (n) {
    case 0: n += 10; /* falls through */
    case 1 ... 3: return n + 1;
    default: { int big[1] = { n }; if (big[0] > 9) break; }
        return -1;
    }
    return 99;
}
int main(void) {
    struct pair p = { 1, 2 }, q = swap(p);
    int (*f)(int) = twice, total = 0, three = 3, sized[three];
    REPEAT(4) total += ({ int step = f(i_); step; });
    { __attribute__((cleanup(release))) int *scoped = NEW(int); if (total) goto out; }
out:
    assert(p.a == 1 && q.a == 2 && total == 12 && (0 ?: 7) == 7 && sizeof sized == 12);
    assert(classify(0) == 11 && classify(2) == 3 && classify(5) == -1 && classify(50) == 99);
    assert(count() == 1 && count() == 2 && sum(3, (int[]){ 1, 2, 3 }) == 6);
    return 0;
}
