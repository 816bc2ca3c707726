"""Models of `java.util`'s collections. Each is a singly linked list, the shape that every engine knows best.

No size is stored, so any acyclic list is a consistent collection. A class has only the methods that
the real one has, so `remove(7)` on a deque removes a value. One without a body is not modelled.
"""

from __future__ import annotations

_SEQUENCE = """abstract class $Sequence<E> {
    $Link<E> first;
    /** Shared with the iterators that are still valid. */
    $Link<E> epoch;
    void admit(E item) {}
    /** A `Stack` makes its iterators stale even where it then refuses the index, or finds nothing. */
    void beforeChecking() {}
    boolean checksBeforeRemoving() { return false; }
    boolean goesOnWhenStale(int index) { return index != size(); }

    public boolean isEmpty() { return first == null; }
    public int size() { int n = 0; for ($Link<E> l = first; l != null; l = l.next) n++; return n; }
    public void clear() { first = null; epoch = null; }
    public Iterator<E> iterator() { return new $Cursor<E>(this); }
    public void forEach(Consumer<E> action) {
        Objects.requireNonNull(action);
        for ($Cursor<E> all = new $Cursor<E>(this); all.hasNext(); ) {
            action.accept(all.next());
            if (all.epoch != epoch) unmodelled("changing a collection in its `forEach`");
        }
    }
    public String toString() {
        for (E item : this) if (item != this) { String text = "" + item; }
        return String.computed();
    }

    $Link<E> last() { $Link<E> l = first; while (l != null && l.next != null) l = l.next; return l; }
    $Link<E> at(int index) {
        $Link<E> l = index < 0 ? null : first;
        for (; l != null && index > 0; index--) l = l.next;
        if (l == null) outOfBounds();
        return l;
    }
    void outOfBounds() { throw new IndexOutOfBoundsException(String.computed()); }
    $Link<E> watched() { if (epoch == null) epoch = new $Link<E>(null, null); return epoch; }
    $Link<E> present($Link<E> link) { if (link == null) throw new NoSuchElementException(); return link; }
    $Link<E> find(Object item) {
        $Link<E> l = first;
        $Link<E> before = isOverridden("equals") ? watched() : null;
        for (; l != null; l = l.next) {
            boolean isIt = item == null ? l.item == null : item.equals(l.item);
            if (isOverridden("equals") && before != epoch) unmodelled("changing a collection in `equals`");
            if (isIt) break;
        }
        return l;
    }
    void insert($Link<E> before, E item) {
        admit(item);
        epoch = null;
        if (before == null) first = new $Link<E>(item, first);
        else before.next = new $Link<E>(item, before.next);
    }
    E unlink($Link<E> link) {
        epoch = null;
        $Link<E> l = first;
        if (l == link) first = link.next;
        else { while (l.next != link) l = l.next; l.next = link.next; }
        return link.item;
    }

    public boolean add(E item) { insert(last(), item); return true; }
    public boolean contains(Object item) { return find(item) != null; }
    public boolean remove(Object item) {
        beforeChecking();
        $Link<E> l = find(item);
        if (l != null) unlink(l);
        return l != null;
    }
    public boolean addAll(Collection<E> other) {
        if (other == this) unmodelled("adding a collection to itself");
        ofLibrary(other, "copying a collection");
        boolean grows = false;
        for (E item : other) grows = add(item);
        if (!grows) addNothing();
        return grows;
    }
    void addNothing() { epoch = null; }
}"""

_LIST = """
    public boolean equals(Object other);
    public int hashCode();
    public boolean addAll(int index, Collection<E> other);
    public void add(int index, E item) {
        if (index < 0) beforeChecking();
        insert(index == 0 ? null : at(index - 1), item);
    }
    public E get(int index) { return at(index).item; }
    public E set(int index, E item) { $Link<E> l = at(index); E old = l.item; l.item = item; return old; }
    public E remove(int index) { beforeChecking(); return unlink(at(index)); }
    public int indexOf(Object item) {
        $Link<E> found = find(item);
        int index = 0;
        for ($Link<E> l = first; l != found; l = l.next) index++;
        return found == null ? -1 : index;
    }"""

#: Lists have these since Java 21.
_ENDS = """
    public void addFirst(E item) { insert(null, item); }
    public void addLast(E item) { add(item); }
    public E getFirst() { return present(first).item; }
    public E getLast() { return present(last()).item; }
    public E removeFirst() { $Link<E> l = present(first); epoch = null; first = l.next; return l.item; }
    public E removeLast() { return unlink(present(last())); }"""

_DEQUE = """
    void addNothing() {}
    public boolean offerFirst(E item) { insert(null, item); return true; }
    public boolean offerLast(E item) { return add(item); }
    public boolean offer(E item) { return add(item); }
    public E element() { return getFirst(); }
    public E peekFirst() { return first == null ? null : first.item; }
    public E peekLast() { return first == null ? null : last().item; }
    public E remove() { return removeFirst(); }
    public E pollFirst() { return first == null ? null : removeFirst(); }
    public E pollLast() { return first == null ? null : removeLast(); }
    public E poll() { return pollFirst(); }
    public void push(E item) { addFirst(item); }
    public E pop() { return removeFirst(); }
    public E peek() { return peekFirst(); }"""

_CURSOR = """final class $Cursor<E> implements Iterator<E> {
    $Sequence<E> owner;
    $Link<E> epoch, coming, given;
    int index;
    $Cursor($Sequence<E> owner) { this.owner = owner; coming = owner.first; renew(); }
    void renew() { epoch = owner.watched(); }
    void check() {
        if (epoch == owner.epoch) return;
        owner.goesOnWhenStale(index);
        throw new ConcurrentModificationException();
    }
    public boolean hasNext() { return epoch == owner.epoch ? coming != null : owner.goesOnWhenStale(index); }
    public E next() {
        check();
        given = owner.present(coming);
        coming = given.next;
        index++;
        return given.item;
    }
    public void remove() {
        if (given == null && owner.checksBeforeRemoving()) check();
        if (given == null) throw new IllegalStateException();
        check();
        owner.unlink(given);
        given = null;
        index--;
        renew();
    }
}"""

#: Without an order of iteration, and so without iterators. `asKey` refuses a class with its own equality.
_TABLE = """abstract class $Table<K, V> {
    $Entry<K, V> first;
    public abstract boolean equals(Object other);
    public abstract int hashCode();
    public String toString() {
        for ($Entry<K, V> e = first; e != null; e = e.next) {
            show(e.key);
            if (e.value != this) show(e.value);
        }
        return String.computed();
    }
    /** The order of the entries matters if printing one may run the user's code. */
    void show(Object item) {
        if (isOverridden("toString", "hashCode", "getMessage", "getLocalizedMessage")) {
            ofLibrary(item, "printing a hash table with an entry");
            if (item instanceof Collection || item instanceof Map) unmodelled("printing this hash table");
        }
        String text = "" + item;
    }
    public boolean isEmpty() { return first == null; }
    public int size() { int n = 0; for ($Entry<K, V> e = first; e != null; e = e.next) n++; return n; }
    public void clear() { first = null; }
    $Entry<K, V> find(Object key) {
        if (key instanceof Collection || key instanceof Map) unmodelled("a collection as a key");
        if (key != null) asKey(key);
        $Entry<K, V> e = first;
        while (e != null && !Objects.equals(key, e.key)) e = e.next;
        return e;
    }
    $Entry<K, V> enter(K key) {
        $Entry<K, V> e = new $Entry<K, V>();
        e.key = key;
        e.next = first;
        return first = e;
    }
    $Entry<K, V> take(Object key) {
        $Entry<K, V> found = find(key), e = first;
        if (found == null) return null;
        if (e == found) first = found.next;
        else { while (e.next != found) e = e.next; e.next = found.next; }
        return found;
    }
}"""

_HASH_MAP = """
    public boolean containsKey(Object key) { return find(key) != null; }
    public V get(Object key) { return getOrDefault(key, null); }
    public V getOrDefault(Object key, V usual) {
        $Entry<K, V> e = find(key);
        return e == null ? usual : e.value;
    }
    public V remove(Object key) { $Entry<K, V> e = take(key); return e == null ? null : e.value; }
    public boolean remove(Object key, Object value);
    public V putIfAbsent(K key, V value) { V old = get(key); return old == null ? put(key, value) : old; }
    public V put(K key, V value) {
        $Entry<K, V> e = find(key);
        if (e == null) e = enter(key);
        V old = e.value;
        e.value = value;
        return old;
    }"""


#: What `Arrays.asList` gives: its size is that of the array, and it writes through.
_VIEW = """final class $ArrayView<E> implements List<E>, RandomAccess, Serializable {
    E[] items;
    $ArrayView(E[] items) { this.items = items; }
    public int size() { return items.length; }
    public boolean isEmpty() { return items.length == 0; }
    public E get(int index) { return items[index]; }
    public E set(int index, E item) { E old = items[index]; items[index] = item; return old; }
    public int indexOf(Object item) {
        for (int i = 0; i < items.length; i++)
            if (item == null ? items[i] == null : item.equals(items[i])) return i;
        return -1;
    }
    public boolean contains(Object item) { return indexOf(item) >= 0; }
    public boolean add(E item) { throw new UnsupportedOperationException(); }
    public void add(int index, E item) { throw new UnsupportedOperationException(); }
    public E remove(int index) { throw new UnsupportedOperationException(); }
    public Iterator<E> iterator() { return new $ArrayCursor<E>(items); }
    public String toString() { return Arrays.toString(items); }
    public boolean equals(Object other);
    public int hashCode();
}"""

_VIEW_CURSOR = """final class $ArrayCursor<E> implements Iterator<E> {
    E[] items;
    int index;
    $ArrayCursor(E[] items) { this.items = items; }
    public boolean hasNext() { return index < items.length; }
    public E next() { if (!hasNext()) throw new NoSuchElementException(); return items[index++]; }
}"""

_COLLECTIONS = """final class Collections {
    public static <T> void swap(List<T> list, int one, int other) {
        list.set(one, list.set(other, list.get(one)));
    }
    public static <T> void reverse(List<T> list) {
        ofLibrary(list, "reversing a list");
        for (int one = 0, other = list.size() - 1; one < other; one++, other--) swap(list, one, other);
    }
}"""


def _class(name: str, head: str, members: str) -> str:
    copy = f"{{ {name}<E> copy = new {name}<E>(); for (E item : this) copy.add(item); return copy; }}"
    clone = f"public {name if name == 'ArrayDeque' else 'Object'} clone(){';' if 'Hash' in name else copy}"
    return f"final class {name}{head}, Cloneable, Serializable {{ public {name}() {{}} {clone} {members} }}"


def _sequence(name: str, interfaces: str, members: str) -> str:
    return _class(name, f"<E> extends $Sequence<E> implements {interfaces}", members.replace("#", name))


_COPYING = "public #(Collection<E> other) { addAll(other); }"
_SIZED = "public #(int capacity) { if (capacity < 0) throw new IllegalArgumentException(String.computed()); }"

CONTAINERS = {
    "Collection": """interface Collection<E> extends Iterable<E> {
        boolean isEmpty(); int size(); void clear(); boolean contains(Object item);
        boolean add(E item); boolean addAll(Collection<E> other); boolean remove(Object item);
    }""",
    "List": """interface List<E> extends Collection<E> {
        E get(int index); E set(int index, E item); E remove(int index);
        void add(int index, E item); boolean addAll(int index, Collection<E> other); int indexOf(Object item);
    }""",
    "Queue": """interface Queue<E> extends Collection<E> {
        boolean offer(E item); E element(); E peek(); E remove(); E poll();
    }""",
    "Deque": """interface Deque<E> extends Queue<E> {
        void push(E item); void addFirst(E item); void addLast(E item);
        boolean offerFirst(E item); boolean offerLast(E item);
        E getFirst(); E getLast(); E peekFirst(); E peekLast();
        E pop(); E removeFirst(); E removeLast(); E pollFirst(); E pollLast();
    }""",
    "Set": "interface Set<E> extends Collection<E> {}",
    "Map": """interface Map<K, V> {
        boolean isEmpty(); int size(); void clear(); boolean containsKey(Object key);
        V get(Object key); V getOrDefault(Object key, V usual); V put(K key, V value); V remove(Object key);
        boolean remove(Object key, Object value); V putIfAbsent(K key, V value);
    }""",
    "RandomAccess": "interface RandomAccess {}",
    "ArrayList": _sequence("ArrayList", "List<E>, RandomAccess", _LIST + _ENDS + _COPYING + _SIZED),
    "LinkedList": _sequence(
        "LinkedList",
        "List<E>, Deque<E>",
        _LIST
        + _ENDS
        + _DEQUE
        + _COPYING
        + """boolean goesOnWhenStale(int index) { return index < size(); }
        boolean checksBeforeRemoving() { return true; }""",
    ),
    "ArrayDeque": _sequence(
        "ArrayDeque",
        "Deque<E>",
        _ENDS
        + _DEQUE
        + _COPYING
        + """public ArrayDeque(int capacity) {}
        void admit(E item) { Objects.requireNonNull(item); }
        boolean goesOnWhenStale(int index) { return unmodelled("a stale iterator of a deque"); }""",
    ),
    "Stack": _sequence(
        "Stack",
        "List<E>, RandomAccess",
        _LIST
        + _ENDS
        + """public E push(E item) { add(item); return item; }
        public boolean empty() { return first == null; }
        public E peek() { if (first == null) throw new EmptyStackException(); return last().item; }
        public E pop() { if (first == null) throw new EmptyStackException(); return unlink(last()); }
        void beforeChecking() { epoch = null; }
        void outOfBounds() { throw new ArrayIndexOutOfBoundsException(String.computed()); }""",
    ),
    "HashMap": _class(
        "HashMap",
        "<K, V> extends $Table<K, V> implements Map<K, V>",
        _HASH_MAP
        + _SIZED.replace("#", "HashMap")
        + 'public HashMap(Map<K, V> other) { unmodelled("copying a map"); }',
    ),
    "HashSet": _class(
        "HashSet",
        "<E> extends $Table<E, E> implements Set<E>",
        _SIZED.replace("#", "HashSet")
        + """public HashSet(Collection<E> other) { unmodelled("copying into a set"); }
        public boolean contains(Object item) { return find(item) != null; }
        public boolean add(E item) { return find(item) == null && enter(item) != null; }
        public boolean remove(Object item) { return take(item) != null; }""",
    ),
    "Collections": _COLLECTIONS,
    "$ArrayView": _VIEW,
    "$ArrayCursor": _VIEW_CURSOR,
    "$Sequence": _SEQUENCE,
    "$Cursor": _CURSOR,
    "$Link": """final class $Link<E> {
        E item;
        $Link<E> next;
        $Link(E item, $Link<E> next) { this.item = item; this.next = next; }
    }""",
    "$Table": _TABLE,
    "$Entry": "final class $Entry<K, V> { K key; V value; $Entry<K, V> next; }",
}
