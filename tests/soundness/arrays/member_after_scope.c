/* Writes to a member of an element after the array's scope has ended. */

int __VERIFIER_nondet_int(void);

struct entry { char name[8]; char *value; };

int main(void) {
    int i = __VERIFIER_nondet_int();
    if (i < 0 || i > 9) return 0;
    char *name;
    {
        struct entry table[10];
        name = table[i].name;
    }
    name[0] = 0;
}
