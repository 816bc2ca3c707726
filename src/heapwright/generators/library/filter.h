/* Generation by filtering: run the generator of a larger family, and skip what a test turns down.

   Before including this, include that generator (an instance of suffix.h), and define
     FILTERED          z, for the functions first_z and next_z;
     IS_WANTED(L, a)   the predicate of z in the state L, which may read only a[0 .. n - 1];
     TEST(a)           a call that decides that predicate for the arrays of the larger family;
     FILTERED_SIZES    `int n` or `int n, int k`.
   patterns/filter.c proves this for every generator and every predicate at once.

   The array b of a contract lies apart from a, so that it is the same in every state. */
#define IS_KEPT(L, a) (IS_MEMBER{L}(a, SIZE_NAMES) && IS_WANTED(L, a))
#define IS_APART(a, b, n) \separated(a + (0 .. n - 1), b + (0 .. n - 1))

/*@ lemma lex_total{K,L}: \forall int *a, *b, integer n; 0 <= n ==>
      lex_less{K,L}(a, b, n) || lex_same{K,L}(a, b, n) || lex_less{L,K}(b, a, n);

    lemma less_by_content{K,L,M}: \forall int *a, *b, integer n; lex_same{K,L}(b, b, n) ==>
      (lex_less{K,M}(b, a, n) <==> lex_less{L,M}(b, a, n)) &&
      (lex_less{M,K}(a, b, n) <==> lex_less{M,L}(a, b, n));

    predicate is_kept{L}(int *a, FILTERED_SIZES) = IS_KEPT(L, a);

    lemma kept_by_content{K,L}: \forall int *a, *b, FILTERED_SIZES; 0 <= n ==>
      is_kept{K}(a, FILTERED_NAMES) && lex_same{K,L}(a, b, n) ==> is_kept{L}(b, FILTERED_NAMES);
*/

/* Moves on to the least array of z that is not below a. */
/*@ requires IS_ARRAY(a, n) && IS_MEMBER(a, SIZE_NAMES);
    assigns a[0 .. n - 1];
    ensures \result == 0 || \result == 1;
    ensures sound: \result == 1 ==> is_kept(a, FILTERED_NAMES);
    ensures onwards: lex_same{Pre,Post}(a, a, n) || lex_less{Pre,Post}(a, a, n) || \result == 0;
    ensures exhaustive: \forall int *b; IS_APART(a, b, n) && is_kept{Pre}(b, FILTERED_NAMES) &&
      !lex_less{Pre,Pre}(b, a, n) ==> \result == 1 && !lex_less{Pre,Post}(b, a, n);
*/
static int skip_unwanted(int a[], FILTERED_SIZES) {
    /*@ loop invariant IS_MEMBER(a, SIZE_NAMES);
        loop invariant lex_same{Pre,Here}(a, a, n) || lex_less{Pre,Here}(a, a, n);
        loop invariant \forall int *b; IS_APART(a, b, n) && is_kept{Pre}(b, FILTERED_NAMES) &&
          !lex_less{Pre,Pre}(b, a, n) ==> !lex_less{Pre,Here}(b, a, n);
        loop assigns a[0 .. n - 1];
    */
    while (!TEST(a)) {
        /*@ assert \forall int *b; IS_APART(a, b, n) && is_kept{Pre}(b, FILTERED_NAMES) ==>
              lex_same{Pre,Here}(b, b, n) && is_kept(b, FILTERED_NAMES) && !lex_same{Here,Here}(b, a, n);
            assert \forall int *b; IS_APART(a, b, n) && is_kept{Pre}(b, FILTERED_NAMES) &&
              !lex_less{Pre,Here}(b, a, n) ==> lex_less{Here,Here}(a, b, n);
        */
        if (!NEXT(a, SIZE_NAMES))
            return 0;
    }
    return 1;
}

/*@ requires IS_ARRAY(a, n);
    assigns a[0 .. n - 1];
    ensures \result == 0 || \result == 1;
    ensures sound: \result == 1 ==> is_kept(a, FILTERED_NAMES);
    ensures least: \forall int *b; IS_APART(a, b, n) && is_kept{Pre}(b, FILTERED_NAMES) ==>
      \result == 1 && !lex_less{Pre,Post}(b, a, n);
*/
int JOIN(first_, FILTERED)(int a[], FILTERED_SIZES) {
    if (!FIRST(a, SIZE_NAMES))
        return 0;
    /*@ assert \forall int *b; IS_APART(a, b, n) && is_kept{Pre}(b, FILTERED_NAMES) ==>
          lex_same{Pre,Here}(b, b, n) && is_kept(b, FILTERED_NAMES); */
    return skip_unwanted(a, FILTERED_NAMES);
}

/*@ requires IS_ARRAY(a, n) && is_kept(a, FILTERED_NAMES);
    assigns a[0 .. n - 1];
    ensures \result == 0 || \result == 1;
    ensures sound: \result == 1 ==> is_kept(a, FILTERED_NAMES);
    ensures progress: \result == 1 ==> lex_less{Pre,Post}(a, a, n);
    ensures exhaustive: \forall int *b; IS_APART(a, b, n) && is_kept{Pre}(b, FILTERED_NAMES) &&
      lex_less{Pre,Pre}(a, b, n) ==> \result == 1 && !lex_less{Pre,Post}(b, a, n);
*/
int JOIN(next_, FILTERED)(int a[], FILTERED_SIZES) {
    if (!NEXT(a, SIZE_NAMES))
        return 0;
    /*@ assert \forall int *b; IS_APART(a, b, n) && is_kept{Pre}(b, FILTERED_NAMES) ==>
          lex_same{Pre,Here}(b, b, n) && is_kept(b, FILTERED_NAMES); */
    return skip_unwanted(a, FILTERED_NAMES);
}
