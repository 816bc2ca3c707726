class Stack<T> {
    private static class Node<T> {
        T item;
        Node<T> below;

        Node(T item, Node<T> below) {
            this.item = item;
            this.below = below;
        }
    }

    private Node<T> top;

    boolean isEmpty() { return top == null; }

    void push(T item) { top = new Node<>(item, top); }

    T pop() {
        T item = top.item;
        top = top.below;
        return item;
    }
}
