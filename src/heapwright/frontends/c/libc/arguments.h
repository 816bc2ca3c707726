/* The variable arguments of a call. `variadics.py` packs them, and lowers `va_start` and `va_arg`.

   The caller fills one slot for each argument, and a last one of the kind SLOT_END. It passes the address
   of the first as a hidden last argument. A `va_list` points to the next slot. */
#pragma once
#include <stdarg.h>

enum { SLOT_END, SLOT_INTEGER, SLOT_FLOATING, SLOT_POINTER, SLOT_STRUCT, SLOT_USED_UP };

struct slot {
    int kind;
    int size; /* of the argument's type, after the default promotions */
    /* The value has that type, so read the member of that size. A struct is the address of a copy. */
    union __attribute__((aligned(16))) {
        int integer;
        long long wide_integer;
        double floating;
        long double wide_floating;
        void *pointer;
    };
};

/* The next slot of a `va_list`, as an lvalue: `NEXT_SLOT(list)++` takes an argument. */
#if defined(__x86_64__) || defined(__s390x__)
#define NEXT_SLOT(list) (*(const struct slot **)(list))
#else
#define NEXT_SLOT(list) (*(const struct slot **)&(list))
#endif
