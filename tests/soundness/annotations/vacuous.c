struct node { struct node *next; int key; };

/*@ requires \valid(p) && p == \null; */
void null_weak(int *p) {}

/*@ requires n > 0 && \valid(a + (0 .. n - 1));
    requires \forall integer i; 0 <= i < n ==> a[i] > a[i]; ensures \result == 3; */
int quantified_weak(int *a, int n) { return a[0]; }

/*@ requires n > 0 && \valid(a + (0 .. n - 1)) && \forall integer i; 0 <= i < n ==> a[i] > 0;
    requires \forall integer i; n - 1 <= i < n ==> a[i] < 0; ensures \result == 3; */
int last_element_weak(int *a, int n) { return a[n - 1]; }

/*@ requires c > 255; */
void beyond_its_type_weak(unsigned char c) {}

/*@ requires \valid(p) && \separated(p, p); */
void apart_from_itself_weak(int *p) {}

/*@ requires n > 0 && \valid(a + (0 .. n - 1)) && n > 4000000000000000000; ensures \true; */
void larger_than_memory_weak(long *a, long n) {}

/*@ requires \list(x, next) && \valid(p) && \valid(q) && p == q && p != q; */
void equal_and_not_weak(struct node *x, long *p, long *q) {}

int flag;
/*@ requires \list(x, next) && p == &flag; ensures \list(x, next); */
void is_a_global_ok(struct node *x, int *p) {}
