import java.util.*;

/** Type arguments that are not written where they decide an overload or an override. */
class Inference {
    static int kind(Object o) { return 1; }
    static int kind(String s) { return 2; }

    static class Sink<T> { int take(T item) { return 0; } }

    static class Store<T> {
        T item;
        class Door {
            T get() { return item; }
            int take(T other) { return 0; }
        }
    }

    static class Names extends Store<String> {
        class Gate extends Door { int take(String other) { return 1; } }
        int pass() { Door door = new Gate(); return door.take("a") + kind(door.get()); }
    }

    static class Words implements Iterable<Object> {
        static class Cursor implements Iterator<Object> {
            int count;
            public boolean hasNext() { return count++ < 1; }
            public String next() { return ""; }
        }
        public Cursor iterator() { return new Cursor(); }
    }

    public static void main(String[] args) {
        Sink<String> sink = new Sink<>() { int take(String item) { return 1; } };
        assert sink.take("a") == 1;
        Store<String> store = new Store<>();
        Store<String>.Door door = store.new Door();
        assert kind(store.new Door().get()) == 2 && kind(door.get()) == 2;
        assert new Names().pass() == 3;
        for (var word : new Words()) assert kind(word) == 1;
    }
}
