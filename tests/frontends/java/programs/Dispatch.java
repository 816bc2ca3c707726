public class Dispatch {
    interface Shape { int area(); default int twice() { return 2 * area(); } }
    static abstract class Base implements Shape {
        int id = 1, seen;
        Base() { seen = area(); }
        private int secret() { return 1; }
        int reveal() { return secret(); }
    }
    static class Square extends Base {
        int id = 2, side = 3;
        Square() { this(4); }
        Square(int side) { this.side += side; }
        int secret() { return 2; }
        public int area() { return side * side; }
    }
    static class Cube extends Square {
        { side = 2; }
        @Override public int area() { return 6 * super.area(); }
    }

    int base = 10;
    class Inner { int plus(int x) { return base + x + Dispatch.this.base; } }

    static int order = 0;
    static class Lazy { static int stamp = ++order; static void touch() {} }

    public static void main(String[] args) {
        Shape shape = new Square();
        Base cube = new Cube();
        assert shape.twice() == 98 && cube.area() == 24 && cube.seen == 0 && cube.reveal() == 1;
        assert cube.id == 1 && ((Square) cube).id == 2 && !(shape instanceof Cube);
        Object any = cube;
        assert any instanceof Square square && square.side == 2 && any.equals(cube);
        Shape unit = new Shape() { int one = 1; public int area() { return one; } };
        assert unit.twice() == 2 && new Dispatch().new Inner().plus(1) == 21;
        assert order == 0;
        Lazy.touch();
        assert order == 1 && Lazy.stamp == 1;
    }
}
