class Exceptions {
    static class Cell { Cell next; int key; }
    static class Empty extends RuntimeException {
        int size;
        Empty(int size) { super("empty"); this.size = size; }
    }
    static class Picky { Picky(int n) throws Exception { if (n < 0) throw new Exception(); } }
    static int log;

    static int depth(Cell cell) {
        if (cell == null) throw new Empty(7);
        return 1 + depth(cell.next);
    }

    static int kept() {
        int n = 1;
        try { return n; } finally { n = 2; log++; }
    }

    static int swallowed() {
        try { throw new IllegalStateException(); } finally { return 3; }
    }

    static void replaced() {
        try { throw new IllegalStateException(); } finally { throw new Empty(1); }
    }

    static int kind(int n, Object o) {
        try {
            if (n == 0) return new Cell().next.key;
            if (n == 1) return (new int[1])[n];
            if (n == 2) return 1 / (n - 2);
            if (n == 3) return ((Cell) o).key;
            if (n == 4) return new int[-n].length;
            assert n != 5 : log = 55;
            return -1;
        } catch (NullPointerException e) { return 0;
        } catch (IndexOutOfBoundsException e) { return 1;
        } catch (ArithmeticException | ClassCastException e) { return e instanceof ArithmeticException ? 2 : 3;
        } catch (RuntimeException e) { return 4;
        } catch (AssertionError e) { return 5; }
    }

    public static void main(String[] args) {
        int n = 9;
        try { n = depth(new Cell()); assert false; } catch (Empty e) { assert e.size == 7 && e.getMessage() != null; }
        assert n == 9 && kept() == 1 && log == 1 && swallowed() == 3;
        try { replaced(); } catch (Empty e) { n = e.size; }
        assert n == 1;
        for (int i = 0; i < 7; i++) assert kind(i, new Exceptions()) == (i < 6 ? i : -1);
        assert log == 55;
        log = 0;
        outer:
        for (int i = 0; i < 3; i++) {
            try {
                try {
                    if (i == 0) continue;
                    if (i == 2) break outer;
                    new Picky(-1);
                } finally { log = 10 * log + 1; }
            } catch (Exception e) { log = 10 * log + 2;
            } finally { log = 10 * log + 3; }
        }
        assert log == 1312313;
        try {
            try { depth(null); } catch (IllegalStateException e) { assert false; }
        } catch (RuntimeException e) {
            try { throw new IllegalArgumentException("again", e); } catch (Exception f) { assert f.getCause() == e; }
        }
        Cell cell = null;
        try { cell.key = n = 4; } catch (NullPointerException e) { n++; }
        assert n == 5;
        assert switch (n) { default -> { try { yield n; } finally { n = 0; } } } == 5 && n == 0;
    }
}
