#include "../drive.h"
#include "stack.h"
struct stack { int depth; };
int stacks;
static int helper(void) { return 1; }
struct stack *stack_new(void) { stacks += helper(); return NEW(struct stack); }
void stack_free(struct stack *s) { free(s); }
