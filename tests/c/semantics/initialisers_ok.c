#include "../drive.h"
struct inner { int x, y; };
struct outer { int a; struct { int p, q; }; union { int u; char *c; } w; int list[3]; struct inner in[2]; char text[4]; };
static struct outer global = { .a = 1, .list[1] = 2, 3, 4, 5, .w = { 6 }, .text = "ab" };
static int *pointer = &global.list[2];
static const char *names[] = { "zero", [2] = "two" };
int main(void) {
    struct outer flat = { 1, 2, 3, 4, 5, 6, 7, { { 8 }, { .y = 9 } } };
    int *literal = (int[]){ 1, 2, 3 };
    assert(global.a == 1 && global.list[0] == 0 && *pointer == 3 && global.in[0].y == 5 && global.w.u == 6);
    assert(global.text[1] == 'b' && global.text[3] == 0 && names[1] == NULL && names[2][2] == 'o');
    assert(flat.p == 2 && flat.q == 3 && flat.w.u == 4 && flat.list[2] == 7 && flat.in[0].y == 0 && flat.in[1].y == 9);
    assert(literal[2] == 3 && sizeof names / sizeof *names == 3);
    return 0;
}
