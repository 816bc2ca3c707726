#include <limits.h>
#include <stddef.h>

#define IN_RANGE(x, low, high) ((low) <= (x) <= (high))

/*@ requires x > INT_MIN; ensures \result == \abs(x); */
int absolute_ok(int x) { return x < 0 ? -x : x; }

/*@ ensures \result >= 0; */
int absolute_bad(int x) { return x < 0 ? -x : x; } // arithmetic

/*@ requires 0 <= low <= high; ensures IN_RANGE(\result, low, high); */
int middle_ok(int low, int high) { return low + (high - low) / 2; }

/*@ requires 0 <= low <= high; ensures IN_RANGE(\result, low, high); */
int middle_bad(int low, int high) { return (low + high) / 2; } // arithmetic

/*@ ensures \result == (x == UINT_MAX ? 0 : x + 1); */
unsigned wraps_ok(unsigned x) { return x + 1; }

/*@ ensures \result > x; */ // postcondition
unsigned wraps_bad(unsigned x) { return x + 1; }

/*@ ensures \result == x / 2 && (x == -3 ==> \result == -1); */
int truncates_ok(int x) { return x / 2; }

/*@ ensures \result >= 0; */ // postcondition
int remainder_bad(int x) { return x % 5; }

/*@ requires y >= 0; assigns \nothing; */
int divides_bad(int x, int y) { return x / y; } // arithmetic

/*@ requires count < 32; ensures \result == 1 << count; */
unsigned shifts_ok(unsigned count) { return 1u << count; }

/*@ requires count <= 32; assigns \nothing; */
unsigned shifts_bad(unsigned count) { return 1u << count; } // arithmetic

/*@ ensures \result % 16 == 0 && \result < 256; */
unsigned masks_ok(unsigned x) { return x & 0xf0; }

/*@ ensures \result == -x - 1; */
int complement_ok(int x) { return ~x; }

/*@ ensures \result <= x && \result <= y; */
unsigned common_bits_ok(unsigned x, unsigned y) { return x & y; }

/*@ ensures \result == (unsigned char)x; */
unsigned char narrows_ok(int x) { return x; }

/*@ ensures \result == x; */ // postcondition
short narrows_bad(int x) { return x; }

/*@ ensures \result != 123456789; */ // postcondition
int needle_bad(int x) { return x > 1000 ? x - 1000 : 0; }

/*@ requires 0 <= x <= 1000 && 0 <= y <= 1000; ensures \let p = x * y; \result == p; */
int product_ok(int x, int y) { return x * y; }

/*@ ensures \result <==> x != 0; */
_Bool truth_ok(int x) { return x; }

enum colour { RED, GREEN = 5, BLUE };

/*@ ensures \result == 1 <==> c \in {GREEN, BLUE}; */
int chooses_ok(enum colour c) {
    switch (c) {
    case GREEN:
    case BLUE:
        return 1;
    default:
        return 0;
    }
}

/*@ ensures \result > 0; */
int floating_unknown(double x) { return x * x + 1; }
