class Constants {
    static int initialised;
    static class Table {
        static final String NAME = "a" + 1 + 'b' + true;
        static final int SIZE = NAME == "a1btrue" ? (int) (2.5 * 2) : 0;
        static final double HALF = 0.5;
        static final int[] NONE = null;
        static { initialised++; }
    }
    static class Base { Base() { early(); } void early() {} }
    static class Derived extends Base {
        final int constant = 5;
        final Integer boxed = 6;
        int plain = 7;
        void early() { assert constant == 5 && this.constant == 5 && boxed == null && plain == 0; }
    }

    static class Top { static int seen = Bottom.value; static Top first = new Bottom(); }
    static class Bottom extends Top { static int value = 5; }
    static class Broken { static int value = 1 / initialised - 1 / (initialised - 1); }

    static boolean isChar(Object o) { return o instanceof Character; }

    public static void main(String[] args) {
        double half = Table.HALF;
        assert Table.NAME.length() == 7 && Table.SIZE == 5 && initialised == 0;
        assert Table.NONE == null && initialised == 1;
        new Derived();
        assert Bottom.value == 5 && Top.seen == 0;
        try { initialised = Broken.value; } catch (ExceptionInInitializerError e) { initialised += 10; }
        try { initialised = Broken.value; } catch (NoClassDefFoundError e) { initialised += 100; }
        assert initialised == 111;
        final int fixed = 0;
        int loose = 0;
        assert isChar(loose == 0 ? 'a' : fixed) && !isChar(loose == 0 ? 'a' : loose);
        assert "\\u000a".length() == 6 && "\u005cn".charAt(0) == 10 && "\ud83d\ude00".length() == 2;
        assert """
            a \
              b\s
            """.equals("a   b \n");
    }
}
