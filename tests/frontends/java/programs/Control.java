public class Control {
    enum Colour { RED, GREEN, BLUE; boolean isRed() { return this == RED; } }

    static int rank(Colour colour) {
        return switch (colour) { case RED -> 1; case GREEN -> { int two = 2; yield two; } default -> 3; };
    }

    public static void main(String[] args) {
        int n = 0;
        outer:
        for (int i = 0, j = 9; i < 4; i++, j--) {
            for (;;) {
                n++;
                if (i == 2) break outer;
                continue outer;
            }
        }
        do { if (n == 3) continue; n += 10; } while (n++ < 4);
        assert n == 15;
        block: { if (n > 0) break block; n = 0; }
        switch (n) { case 1: n = 0; default: n++; case 2, 3: n++; break; case 4: n = 0; }
        assert n == 17 && rank(Colour.GREEN) == 2 && Colour.BLUE.ordinal() == 2 && Colour.RED.isRed();
        int[][] grid = new int[2][3];
        int row[] = {4, 5}, k = 0;
        row[k++] = k;
        grid[1][2] += row[0];
        var ragged = new long[2][];
        assert grid[1][2] == 1 && grid[0][2] == 0 && grid[0].length == 3 && ragged[1] == null && row[1] == 5;
        synchronized (row) { while (true) if (--n == 0) break; }
    }
}
