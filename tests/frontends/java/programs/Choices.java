import java.io.*;
import java.util.*;

class Choices {
    static int effects, message = 3;
    static int which(Object o) { return 1; }
    static int which(Number n) { return 2; }
    static int which(CharSequence s) { return 3; }
    static int first(int a, int b) { return a; }
    static <T> T same(T value) { return value; }
    static class Item { int id() { return 1; } }
    static class Oops extends RuntimeException { int read() { return message; } }
    static class Shown implements Formattable {
        public void formatTo(Formatter to, int flags, int width, int precision) { effects = width; }
        public String toString() { throw new Error(); }
    }
    interface Sized { default int size() { return 0; } }
    record Sack(int size) implements Sized {}

    static int local() { class Item { int id() { return 2; } } return new Item().id(); }

    public static void main(String[] args) {
        Integer none = null;
        int zero = effects;
        Integer kept = switch (zero) { case 0 -> none; default -> 2; };
        Object own = switch (zero) { case 0 -> 1; default -> 2L; };
        Object promoted = zero == 0 ? 1 : 2L;
        assert kept == null && own instanceof Integer && promoted instanceof Long;
        assert Objects.equals(null, switch (zero) { case 0 -> none; default -> 2; });
        kept = zero == 0 ? same(none) : 2;
        List<Integer> nulls = new LinkedList<>();
        nulls.add(null);
        List<? extends Integer> some = nulls;
        kept = zero == 0 ? some.get(0) : 2;
        try { first(none, effects++); } catch (NullPointerException e) { assert effects == 0; }
        assert which(1) == 2 && which("") == 3 && which(Choices.<Object>same("")) == 1;

        Deque<Integer> deque = new ArrayDeque<>();
        deque.add(7);
        assert !new ArrayDeque<>(deque).remove(0) && new ArrayDeque<>(deque).remove(7);
        Object builder = new StringBuilder(), array = new int[0];
        assert builder instanceof Comparable && array instanceof Serializable;
        try { new ArrayList<Item>().get(0); } catch (IndexOutOfBoundsException e) { assert e.getMessage() != null; }
        try { assert false; } catch (AssertionError e) { assert e.getMessage() == null; }
        String.format("%4s", new Shown());
        assert effects == 4;

        Sized sack = new Sack(2);
        assert local() == 2 && new Item().id() == 1 && new Oops().read() == 3 && sack.size() == 2;
        assert (zero == 0 ? new Item() { int id() { return 5; } } : new Item()).id() == 5;
        assert (zero) - 2 * 3 == -6 && (byte) zero++ == 0 && -zero-- == -1;
    }
}
