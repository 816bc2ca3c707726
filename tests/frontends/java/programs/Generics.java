import java.util.Iterator;

public class Generics<T extends Comparable<T>> implements Iterable<T> {
    private class Node { T item; Node next; }
    private Node first;

    void insert(T item) {
        Node node = new Node(), before = null, after = first;
        node.item = item;
        for (; after != null && after.item.compareTo(item) < 0; after = after.next) before = after;
        node.next = after;
        if (before == null) first = node; else before.next = node;
    }

    public Iterator<T> iterator() {
        return new Iterator<T>() {
            Node at = first;
            public boolean hasNext() { return at != null; }
            public T next() { T item = at.item; at = at.next; return item; }
        };
    }

    static class Key implements Comparable<Key> {
        final int key;
        Key(int key) { this.key = key; }
        public int compareTo(Key other) { return key - other.key; }
    }

    static <U> U same(U value) { return value; }

    public static void main(String[] args) {
        Generics<Integer> numbers = new Generics<>();
        numbers.insert(2);
        numbers.insert(1);
        numbers.insert(3);
        int digits = 0;
        for (int number : numbers) digits = 10 * digits + number;
        Generics<Key> keys = new Generics<>();
        keys.insert(new Key(8));
        keys.insert(new Key(7));
        assert digits == 123 && same(keys).first.item.key == 7;
    }
}
