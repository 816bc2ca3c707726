/* Calls that the specification forbids, each beside a near one that it allows. */
#include "common.h"

static int by_value(const void *one, const void *other) { return *(const int *)one - *(const int *)other; }

int strcat_to_itself_bad(void) { char s[16] = "abc"; strcat(s, s); } // invalid-deref
int strncat_of_its_start_bad(void) { char s[16] = "abc"; strncat(s, s, 1); } // invalid-deref
int strcpy_into_itself_bad(void) { char s[16] = "abc"; strcpy(s, s + 1); } // invalid-deref
int strcpy_to_itself_unknown(void) { char s[16] = "abc"; strcpy(s, s); } // compilers remove
int strcpy_down_bad(void) { char s[16] = "abc"; strcpy(s, s + 1); } // invalid-deref
int strncpy_pads_over_source_bad(void) { char s[16] = "abcdefg"; strncpy(s, s + 6, 8); } // invalid-deref
int stpcpy_onto_terminator_bad(void) { char s[16] = "abc"; stpcpy(s + 3, s); } // invalid-deref
int strncpy_to_itself_bad(void) { char s[4] = "abc"; strncpy(s, s, 2); } // invalid-deref
int memcpy_by_one_bad(void) { char s[4] = "abc"; memcpy(s + 1, s, 2); } // invalid-deref
int wcscpy_to_itself_bad(void) { wchar_t s[4] = L"abc"; wcscpy(s, s); } // invalid-deref
int wcscat_to_itself_bad(void) { wchar_t s[16] = L"abc"; wcscat(s, s); } // invalid-deref
int copies_side_by_side_ok(void) { char s[16] = "abc"; strcpy(s + 4, s); strcat(s + 4, s); memmove(s, s, 2); }

int memcpy_of_null_bad(void) { char s[4]; memcpy(s, NULL, 0); } // invalid-deref
int memcmp_of_null_bad(void) { char *none = NULL; return memcmp(none, "a", 0); } // invalid-deref
int qsort_of_null_bad(void) { int *none = NULL; qsort(none, 0, 4, by_value); } // invalid-deref
int empty_range_at_the_end_ok(void) { char s[4]; memcpy(s + 4, "", 0); assert(!memcmp(s + 4, "", 0)); }

int strcmp_of_an_array_bad(void) { char s[2] = "ab"; return strcmp(s, "x"); } // invalid-deref
int strchr_of_an_array_bad(void) { char s[2] = "ab"; return !strchr(s, 'a'); } // invalid-deref
int atoi_of_an_array_bad(void) { char s[2] = "1x"; return atoi(s); } // invalid-deref
int memcmp_past_the_end_bad(void) { char s[2] = "ab"; return memcmp(s, "xyz", 3); } // invalid-deref
int bounded_reads_ok(void) { char s[2] = "ab"; assert(strncmp(s, "ab", 2) == 0 && memchr(s, 'b', 9) == s + 1); }

int strncpy_leaves_no_terminator_bad(void) { char s[3]; strncpy(s, "abc", 3); return strlen(s); } // invalid-deref
int strncat_adds_a_terminator_bad(void) { char s[4] = "a"; strncat(s, "bcde", 3); } // invalid-deref
int strtok_of_a_literal_bad(void) { strtok("a b", " "); } // invalid-deref
int strtok_without_a_start_bad(void) { strtok(NULL, " "); } // invalid-deref
int strtok_after_free_bad(void) {
    char *s = strdup("a b");
    if (!s) return 1;
    strtok(s, " ");
    free(s);
    strtok(NULL, " "); // invalid-deref
}
int fortified_bad(void) { char s[8]; __builtin___memcpy_chk(s, "abcdef", __VERIFIER_nondet_int() ? 6 : 2, 4); } // invalid-deref
int wmemset_counts_elements_bad(void) { wchar_t s[4]; wmemset(s, L'a', sizeof s); } // invalid-deref

int qsort_of_wide_elements_bad(void) { int a[3] = {0}; qsort(a, 2, 8, by_value); } // invalid-deref
int qsort_of_one_missing_bad(void) { int a[1]; qsort(a + 1, 1, 4, by_value); } // invalid-deref
int bsearch_of_too_many_bad(void) { int a[3] = {1, 2, 3}, key = 3; bsearch(&key, a, 4, 4, by_value); } // invalid-deref
int sorting_ok(void) {
    int a[6] = {5, 3, 9, 1, 3, 7}, key = 7;
    qsort(a, 6, sizeof *a, by_value);
    assert(a[0] == 1 && a[2] == 3 && a[5] == 9 && bsearch(&key, a, 6, sizeof *a, by_value) == a + 4);
}

int class_of_any_number_bad(void) { return (isalpha)(__VERIFIER_nondet_int()); } // invalid-deref
int class_by_macro_bad(void) { int c = 256; return isspace(c); } // invalid-deref
int class_of_any_character_ok(void) {
    char c = __VERIFIER_nondet_char();
    int counts[26] = {0};
    if (isalpha(c)) counts[tolower(c) - 'a']++;
    return isdigit(-1);
}

int div_by_zero_bad(void) { return div(1, __VERIFIER_nondet_int()).quot; } // arithmetic
int abs_of_the_least_bad(void) { int a[4] = {0}; return a[abs(__VERIFIER_nondet_int()) % 3]; } // arithmetic
int realloc_of_a_local_bad(void) { char s[4]; free(realloc(s, 8)); } // invalid-free
int free_of_a_message_bad(void) { free(strerror(1)); } // invalid-free
int braces_in_an_assertion_bad(void) { assert(0 && "got {} items"); } // assertion
