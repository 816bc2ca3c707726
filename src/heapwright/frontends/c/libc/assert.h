/* Stands in where the system has no such header. */
#undef assert
#ifdef NDEBUG
#define assert(claim) ((void)0)
#else
_Noreturn void __assert_fail(const char *, const char *, unsigned, const char *);
#define assert(claim) ((claim) ? (void)0 : __assert_fail(#claim, __FILE__, __LINE__, __func__))
#endif
#define static_assert _Static_assert
