import java.util.Iterator;

// Its iterator believes a count that `drop` does not keep.
public class Counter<T> implements Iterable<T> {
    private static class Node<T> { T item; Node<T> next; }

    private Node<T> first;
    private int size;

    public void add(T item) {
        Node<T> fresh = new Node<>();
        fresh.item = item;
        fresh.next = first;
        first = fresh;
        size++;
    }

    public void drop() { if (first != null) first = first.next; }

    public Iterator<T> iterator() {
        return new Iterator<T>() {
            Node<T> at = first;
            int left = size;

            public boolean hasNext() { return left > 0; }

            public T next() {
                T item = at.item;
                at = at.next;
                left--;
                return item;
            }
        };
    }
}
