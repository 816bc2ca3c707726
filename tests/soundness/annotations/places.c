#define TWICE(statement) statement statement
#define IGNORE(statement)
#define UNUSED /*@ assert \false; */

/*@ ensures \true; */
int before_a_semicolon_bad(int n) { return n /*@ assert n == 2; */; }

/*@ ensures \true; */
int in_a_nested_return_bad(int n) { if (n > 0) return n /*@ assert n == 2; */; return 0; }

/*@ ensures \true; */
void after_an_assignment_ok(int n) { n = 1 /*@ assert n == 1; */; }

/*@ ensures \true; */
void before_break_bad(int n) { for (;;) break /*@ assert n == 2; */; }

/*@ ensures \true; */
int in_a_condition_bad(int n) { if (n == 2 /*@ assert n == 2; */) return 1; return 0; }

/*@ ensures \true; */
int in_an_operand_bad(int n) { return n & /*@ assert n == 2; */ 1; }

/*@ ensures \true; */
int in_a_switch_bad(int n) { switch (n /*@ assert n == 2; */) { default: return 0; } }

/*@ ensures \true; */
int in_a_later_declarator_ok(void) { int a = 1, b = /*@ assert a == 1; */ 2; return b; }

/*@ ensures \true; */
void in_a_step_bad(void) { for (int i = 0; i < 2; /*@ assert i == 0; */ i++) {} }

/*@ ensures \true; */
void in_the_test_of_do_bad(int n) { do n = 1; while (/*@ assert n == 2; */ 0); }

/*@ ensures \true; */
void before_else_bad(int n) { if (n == 1) n = 3; /*@ assert n == 2; */ else n = 2; }

/*@ ensures \true; */
void in_a_branch_ok(int n) { if (n == 1) /*@ assert n == 1; */ n = 2; else /*@ assert n != 1; */ ; }

/*@ ensures \true; */
void in_an_empty_block_bad(int n) { if (n) { /*@ assert n == 2; */ } }

/*@ ensures \true; */
void in_an_empty_body_bad(int n) { /*@ assert n == 2; */ }

/*@ ensures \true; */
void behind_a_label_bad(int n) { goto end; end: /*@ assert n == 2; */; }

/*@ ensures \true; */
int before_the_value_of_a_block_bad(int n) { return ({ int m = n; /*@ assert m == 2; */ m; }); }

/*@ ensures \true; */
int in_a_constant_block_bad(int n) { return ({ /*@ assert n == 2; */ 1; }) ? 1 : 2; }

/*@ ensures \true; */
void repeated_by_a_macro_bad(void) { int n = 0; TWICE({ n++; /*@ assert n == 1; */ }) }

/*@ ensures \true; */
void swallowed_by_a_macro_unknown(int n) { IGNORE({ /*@ assert n == 2; */ }) }

/*@ ensures \true; */
int in_a_first_operand_bad(int n) { return n > 0 /*@ assert n > 0; */ && n < 9; }

/*@ ensures \true; */
int behind_a_side_effect_unknown(int n) { return (n = 2) /*@ assert n == 2; */ + 1; }

/*@ behavior one: assumes n == 1; */
void for_one_clause_only_bad(int n) { /*@ for one: assert n == 1; assert n == 1; */ }

/*@ ensures \true; */
void only_in_what_is_compiled_ok(int n) {
#if 0
    //@ assert \false;
#else /*@ assert \true; */
#endif
    // A comment that goes on: \
    /*@ assert \false; */
}

static int helper(int n) { /*@ assert n == 2; */ return n; }
int without_a_contract_unknown(int n) { return helper(n); }

/*@ ensures \true; */
int in_a_second_operand_bad(int n) { return n > 0 && /*@ assert n == 2; */ n < 9; }

/*@ ensures \true; */
int in_each_arm_ok(int n) { return n > 0 ? /*@ assert n > 0; */ 1 : /*@ assert n <= 0; */ 0; }

/*@ ensures \true; */
int behind_a_comma_ok(int n) { return n = 2, /*@ assert n == 2; */ n; }
