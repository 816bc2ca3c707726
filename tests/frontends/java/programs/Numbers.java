public class Numbers {
    static final int K = 3 * 4, MASK = (1 << K) - 1;
    static int calls = 5;

    static int next() { return ++calls; }
    static int which(int x) { return 1; }
    static int which(long x) { return 2; }
    static int which(Object x) { return 3; }
    static int sum(int... xs) { int s = 0; for (int x : xs) s += x; return s; }

    public static void main(String[] args) {
        int big = Integer.MAX_VALUE, minus = -7;
        assert big + 1 == Integer.MIN_VALUE && -2147483648 / -1 == -2147483648;
        assert minus / 2 == -3 && minus % 2 == -1 && minus >> 1 == -4 && minus >>> 28 == 15;
        assert 1 << 33 == 2 && 1L << 33 == 0x2_0000_0000L && 017 == 0b1111 && MASK == 4095 && ~minus == 6;
        byte b = 127;
        b++;
        b >>>= 1;
        char c = 'a';
        c += 1;
        assert b == -64 && c == 'b' && (char) -1 == 65535 && '\n' == 10 && (short) 70000 == 4464;
        int i = 1;
        i = i++ + i * (i = 5);
        assert i == 11;
        i += i += 1;
        assert i == 23 && calls + next() == 11 && calls == 6;
        boolean p = i > 0, q = !p;
        assert p ^ q && (p | q) && !(p & q) && p != q;
        assert which(b) == 1 && which(1L) == 2 && which(true) == 3 && sum() == 0 && sum(1, 2, 3) == 6;
        assert (p ? 1 : 2L) == 1 && Math.max(i, 30) == 30 && Math.abs(minus) == 7;
        Integer boxed = 1000;
        boxed++;
        assert boxed == 1001 && boxed.equals(1001) && boxed.compareTo(5) > 0;
        System.out.println("i is " + i);
    }
}
