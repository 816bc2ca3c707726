/* Arithmetic on integers. */
#include "model.h"

#define ARITHMETIC(Integer, prefix) \
    Integer model_##prefix##abs(Integer number) { return number < 0 ? -number : number; } \
    prefix##div_t model_##prefix##div(Integer dividend, Integer divisor) { \
        return (prefix##div_t){dividend / divisor, dividend % divisor}; \
    }
ARITHMETIC(int, )
ARITHMETIC(long, l)
ARITHMETIC(long long, ll)

int model_ffs(int bits) { return __builtin_ffs(bits); }
int model_ffsl(long bits) { return __builtin_ffsl(bits); }
int model_ffsll(long long bits) { return __builtin_ffsll(bits); }

/* Every target that is modelled has its least byte first. */
unsigned short model_htons(unsigned short number) { return __builtin_bswap16(number); }
unsigned model_htonl(unsigned number) { return __builtin_bswap32(number); }
