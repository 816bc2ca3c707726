/* Each row of the tables for `math.h` defines a function for `float`, `double` and `long double`.
   `N` numbers the type, so that each has its own declaration of a primitive. */
#define WIDTHS(ROW, ...) ROW(float, f, 4, __VA_ARGS__) ROW(double, , 8, __VA_ARGS__) ROW(long double, l, 16, __VA_ARGS__)
