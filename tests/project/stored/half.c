/*@ requires n >= 0; ensures exact: 2 * \result == n; */
int half(int n) { return n / 2; }
