#include "../drive.h"
enum colour { RED, GREEN = 5, BLUE };
struct flags { unsigned low : 3; int sign : 4; unsigned wide : 20; };
int main(void) {
    unsigned char byte = 250;
    byte += 10;
    assert(byte == 4 && (signed char)200 == -56 && -7 / 2 == -3 && -7 % 2 == -1 && (1u << 31) >> 31 == 1);
    assert((unsigned)-1 > 0 && BLUE == 6 && (_Bool)256 == 1 && ~0 == -1 && 'a' == 97);
    struct flags f = { 9, -3, 70000 };
    f.low++;
    assert(f.low == 2 && f.sign == -3 && f.wide == 70000);
    union { unsigned word; unsigned char bytes[4]; } u = { 0x01020304 };
    u.bytes[1] = 9;
    assert(u.bytes[0] == 4 && u.word == 0x01020904);
    int n = ANY;
    if (n > 0 && n < 100) assert(n * 2 < 199 && n % 10 < 10 && (n & 3) <= 3);
    return 0;
}
