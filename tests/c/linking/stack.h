struct stack;
struct stack *stack_new(void);
void stack_free(struct stack *);
extern int stacks;
