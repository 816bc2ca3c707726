"""What the real library classes have and their models leave out. The tests check both lists by reflection."""

from __future__ import annotations


def _sets(lists: dict[str, str]) -> dict[str, frozenset[str]]:
    return {name: frozenset(words.split()) for name, words in lists.items()}


#: The methods that a user's class may inherit. A call of one is `unknown`, and it hides a method of the same
#: name in a class further out. If a name is modelled, the model declares all its overloads instead.
OMITTED = _sets(
    {
        "BiConsumer": "andThen",
        "BiFunction": "andThen",
        "CharSequence": "chars codePoints getChars subSequence",
        "Collection": "containsAll parallelStream removeAll removeIf retainAll stream toArray",
        "Comparator": "reversed thenComparing thenComparingDouble thenComparingInt thenComparingLong",
        "Consumer": "andThen",
        "Deque": "descendingIterator removeFirstOccurrence removeLastOccurrence reversed",
        "Enum": "describeConstable getDeclaringClass name ordinal valueOf values",
        "Function": "andThen compose",
        "IntConsumer": "andThen",
        "IntPredicate": "and negate or",
        "Iterable": "spliterator",
        "Iterator": "forEachRemaining",
        "List": """addFirst addLast getFirst getLast lastIndexOf listIterator removeFirst removeLast
            replaceAll reversed sort subList""",
        "Lock": "lockInterruptibly newCondition",
        "Map": """compute computeIfAbsent computeIfPresent containsValue entrySet forEach keySet merge putAll
            replace replaceAll values""",
        "Predicate": "and negate or",
        "Throwable": "addSuppressed getStackTrace getSuppressed initCause setStackTrace",
    }
)

#: Their supertypes that have no model. An overload that takes one may apply, so the call is `unknown`.
UNREAD_SUPERTYPES = _sets(
    {
        **dict.fromkeys(("Boolean", "Byte", "Character", "Short"), "Constable"),
        **dict.fromkeys(("Double", "Float", "Integer", "Long"), "Constable ConstantDesc"),
        **dict.fromkeys(("Deque", "List"), "SequencedCollection"),
        "ArrayDeque": "AbstractCollection",
        "ArrayList": "AbstractCollection AbstractList",
        "InputStream": "AutoCloseable Closeable",
        "BufferedInputStream": "FilterInputStream",
        "OutputStream": "AutoCloseable Closeable Flushable",
        "PrintStream": "Appendable FilterOutputStream",
        "Writer": "Appendable AutoCloseable Closeable Flushable",
        "Scanner": "AutoCloseable Closeable",
        "Enum": "Constable Enum",
        "Formatter": "AutoCloseable Closeable Flushable",
        "HashMap": "AbstractMap",
        "HashSet": "AbstractCollection AbstractSet",
        "LinkedList": "AbstractCollection AbstractList AbstractSequentialList",
        "Random": "RandomGenerator",
        "Record": "Record",
        "Stack": "AbstractCollection AbstractList Vector",
        "String": "Constable ConstantDesc",
        "StringBuilder": "Appendable",
    }
)
