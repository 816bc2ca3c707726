"""Seq, Set, Multiset and Map as uninterpreted sorts with axioms, all finite.

A law is `variables | patterns | body`, with `;` between patterns; a fourth part, before the body,
names a function without which the law is not needed. A variable's first letter gives its
sort: s, t collections; x, y elements or keys; v a map's value; i, j, n integers. `plus` and `minus`
are arithmetic under a name, so that index laws can trigger each other without looping. In a trigger,
`x in s` on a sequence is `seen`, which `s[i]` also gives, without the cost of finding `x` again.
"""

from __future__ import annotations

import re

from heapwright.smt.library import Library

_SEQ = (
    "empty: S, unit: E S, size: S Int, at: S Int E, append: S S S, update: S Int E S, take: S Int S,"
    "drop: S Int S, has: S E Bool, seen: S E Bool, where: S E Int, equal: S S Bool, differ: S S Int,"
    "plus: Int Int Int, minus: Int Int Int",
    """
    s | (size s) | (and (<= 0 (size s)) (=> (= (size s) 0) (= s empty)))
    | empty | (= (size empty) 0)
    i j | (plus i j) | (= (plus i j) (+ i j))
    i j | (minus i j) | (= (minus i j) (- i j))
    x | (unit x) | (and (= (size (unit x)) 1) (= (at (unit x) 0) x))
    s t | (append s t) | (and (= (size (append s t)) (+ (size s) (size t)))
        (=> (= s empty) (= (append s t) t)) (=> (= t empty) (= (append s t) s)))
    s t i | (at (append s t) i); (at s i) (append s t) |
        (=> (and (distinct s empty) (distinct t empty) (<= 0 i) (< i (size s)))
        (= (at (append s t) i) (at s i)))
    s t i | (at (append s t) i) |
        (=> (and (distinct s empty) (distinct t empty) (<= (size s) i) (< i (size (append s t))))
        (and (= (plus (minus i (size s)) (size s)) i) (= (at (append s t) i) (at t (minus i (size s))))))
    s t i | (append s t) (at t i) | (=> (and (distinct s empty) (distinct t empty) (<= 0 i) (< i (size t)))
        (and (= (minus (plus i (size s)) (size s)) i) (= (at (append s t) (plus i (size s))) (at t i))))
    s i x | (update s i x) |
        (=> (and (<= 0 i) (< i (size s)))
        (and (= (size (update s i x)) (size s)) (= (at (update s i x) i) x)))
    s i x j | (at (update s i x) j); (at s j) (update s i x) |
        (=> (and (<= 0 i) (< i (size s)) (<= 0 j) (< j (size s)))
        (= (at (update s i x) j) (ite (= i j) x (at s j))))
    s n | (take s n) | (ite (<= n 0) (= (take s n) empty)
        (ite (< n (size s)) (= (size (take s n)) n) (= (take s n) s)))
    s n i | (at (take s n) i); (at s i) (take s n) |
        (=> (and (<= 0 i) (< i n) (< i (size s))) (= (at (take s n) i) (at s i)))
    s n | (drop s n) | (ite (<= n 0) (= (drop s n) s)
        (ite (< n (size s)) (= (size (drop s n)) (- (size s) n)) (= (drop s n) empty)))
    s n i | (at (drop s n) i) | (=> (and (< 0 n) (<= 0 i) (< i (- (size s) n)))
        (and (= (minus (plus i n) n) i) (= (at (drop s n) i) (at s (plus i n)))))
    s n i | (drop s n) (at s i) | (=> (and (< 0 n) (<= n i) (< i (size s)))
        (and (= (plus (minus i n) n) i) (= (at (drop s n) (minus i n)) (at s i))))
    s t n | (take (append s t) n) | (=> (< 0 n) (ite (<= n (size s)) (= (take (append s t) n) (take s n))
        (and (= (plus (minus n (size s)) (size s)) n)
        (= (take (append s t) n) (append s (take t (minus n (size s))))))))
    s t n | (drop (append s t) n) | (=> (< 0 n) (ite (< n (size s))
        (= (drop (append s t) n) (append (drop s n) t))
        (and (= (plus (minus n (size s)) (size s)) n) (= (drop (append s t) n) (drop t (minus n (size s)))))))
    s i x n | (drop (update s i x) n) | (=> (and (<= 0 i) (< i (size s)) (< 0 n)) (ite (< i n)
        (= (drop (update s i x) n) (drop s n))
        (= (drop (update s i x) n) (update (drop s n) (minus i n) x))))
    s i x n | (take (update s i x) n) | (=> (and (<= 0 i) (< i (size s)))
        (= (take (update s i x) n) (ite (< i n) (update (take s n) i x) (take s n))))
    s x | (has s x) |
        (=> (has s x) (and (<= 0 (where s x)) (< (where s x) (size s)) (= (at s (where s x)) x)))
    s i | (has s (at s i)) | (=> (and (<= 0 i) (< i (size s))) (has s (at s i)))
    s i | (at s i) | seen | (seen s (at s i))
    s x | (has s x) | seen | (seen s x)
    s t x | (has (append s t) x); (append s t) (has s x); (append s t) (has t x) |
        (= (has (append s t) x) (or (has s x) (has t x)))
    x y | (has (unit x) y) | (= (has (unit x) y) (= x y))
    s t | (equal s t) | (and (= (equal s t) (= s t)) (or (equal s t) (distinct (size s) (size t))
        (and (<= 0 (differ s t)) (< (differ s t) (size s))
        (distinct (at s (differ s t)) (at t (differ s t))))))
    """,
)
_RANGE = (
    "range: Int Int S, within: Int Int Int Bool",
    """
    i j | (range i j) | (= (size (range i j)) (ite (< i j) (- j i) 0))
    i j n | (at (range i j) n) | (=> (and (<= 0 n) (< n (- j i))) (= (at (range i j) n) (+ i n)))
    i j n | (has (range i j) n) | (= (has (range i j) n) (within n i j))
    i j n | (within n i j) | (= (within n i j) (and (<= i n) (< n j)))
    """,
)
_ALGEBRA = (
    "empty: S, insert: S E S, size: S Int, some: S E, union: S S S, intersection: S S S, setminus: S S S,"
    "subset: S S Bool, outside: S S E, equal: S S Bool, differ: S S E,"
)
_SIZES = """
    | empty | (= (size empty) 0)
    s t | (size (setminus s t)) | (and (= (size (setminus s t)) (- (size s) (size (intersection s t))))
        (= (+ (size (setminus s t)) (size (setminus t s)) (size (intersection s t)) (size (intersection s t)))
        (+ (size s) (size t))))
    s t | (subset s t) (size s); (subset s t) (size t) | (=> (subset s t) (<= (size s) (size t)))
    s t | (intersection (intersection s t) t) | (= (intersection (intersection s t) t) (intersection s t))
    s t | (intersection s (intersection s t)) | (= (intersection s (intersection s t)) (intersection s t))
"""
_SET = (
    _ALGEBRA + "has: S E Bool",
    _SIZES
    + """
    s | (size s) | (and (<= 0 (size s)) (ite (= (size s) 0) (= s empty) (has s (some s))))
    x | (has empty x) | (not (has empty x))
    s x | (insert s x) | (has (insert s x) x)
    s x y | (has (insert s x) y); (insert s x) (has s y) | (= (has (insert s x) y) (or (= x y) (has s y)))
    s x | (size (insert s x)) | (= (size (insert s x)) (ite (has s x) (size s) (+ (size s) 1)))
    s t x | (has (union s t) x); (union s t) (has s x); (union s t) (has t x) |
        (= (has (union s t) x) (or (has s x) (has t x)))
    s t x | (has (intersection s t) x); (intersection s t) (has s x); (intersection s t) (has t x) |
        (= (has (intersection s t) x) (and (has s x) (has t x)))
    s t x | (has (setminus s t) x); (setminus s t) (has s x) |
        (= (has (setminus s t) x) (and (has s x) (not (has t x))))
    s t | (union (union s t) t) | (= (union (union s t) t) (union s t))
    s t | (union s (union s t)) | (= (union s (union s t)) (union s t))
    s t | (size (union s t)); (size (intersection s t)) |
        (= (+ (size (union s t)) (size (intersection s t))) (+ (size s) (size t)))
    s x | (size (intersection s (insert empty x))) |
        (= (size (intersection s (insert empty x))) (ite (has s x) 1 0))
    s t x | (subset s t) (has s x); (subset s t) (has t x) | (=> (and (subset s t) (has s x)) (has t x))
    s t | (subset s t) | (or (subset s t) (and (has s (outside s t)) (not (has t (outside s t)))))
    s t | (equal s t) |
        (and (= (equal s t) (= s t)) (or (equal s t) (distinct (has s (differ s t)) (has t (differ s t)))))
    """,
)
_MULTISET = (
    _ALGEBRA + "has: S E Int",
    _SIZES
    + """
    s x | (has s x) | (<= 0 (has s x))
    s x | (has s x) (size s) | (<= (has s x) (size s))
    s | (size s) | (and (<= 0 (size s)) (ite (= (size s) 0) (= s empty) (< 0 (has s (some s)))))
    x | (has empty x) | (= (has empty x) 0)
    s x | (insert s x) | (and (= (has (insert s x) x) (+ (has s x) 1)) (= (size (insert s x)) (+ (size s) 1)))
    s x y | (has (insert s x) y); (insert s x) (has s y) |
        (= (has (insert s x) y) (ite (= x y) (+ (has s y) 1) (has s y)))
    s t x | (has (union s t) x); (union s t) (has s x) (has t x) |
        (= (has (union s t) x) (+ (has s x) (has t x)))
    s t | (size (union s t)); (size s) (union s t); (size t) (union s t) |
        (= (size (union s t)) (+ (size s) (size t)))
    s t x | (has (intersection s t) x) |
        (= (has (intersection s t) x) (ite (< (has s x) (has t x)) (has s x) (has t x)))
    s t x | (has (setminus s t) x) |
        (= (has (setminus s t) x) (ite (< (has s x) (has t x)) 0 (- (has s x) (has t x))))
    s t x | (subset s t) (has s x); (subset s t) (has t x) | (=> (subset s t) (<= (has s x) (has t x)))
    s t | (subset s t) | (or (subset s t) (< (has t (outside s t)) (has s (outside s t))))
    s t | (equal s t) |
        (and (= (equal s t) (= s t)) (or (equal s t) (distinct (has s (differ s t)) (has t (differ s t)))))
    """,
)
_MAP = (
    "empty: S, update: S E V S, at: S E V, keys: S KEYS, values: S VALUES, key: S V E, equal: S S Bool,"
    "differ: S S E",
    """
    | empty | (= (keys empty) KEYS.empty)
    s x v | (update s x v) |
        (and (= (keys (update s x v)) (KEYS.insert (keys s) x)) (= (at (update s x v) x) v))
    s x v y | (at (update s x v) y); (update s x v) (at s y) |
        (=> (distinct x y) (= (at (update s x v) y) (at s y)))
    s v | (VALUES.has (values s) v) |
        (=> (VALUES.has (values s) v) (and (KEYS.has (keys s) (key s v)) (= (at s (key s v)) v)))
    s x | (at s x) (values s); (KEYS.has (keys s) x) (values s) |
        (=> (KEYS.has (keys s) x) (VALUES.has (values s) (at s x)))
    s t | (equal s t) | (and (= (equal s t) (= s t)) (or (equal s t) (not (KEYS.equal (keys s) (keys t)))
        (and (KEYS.has (keys s) (differ s t)) (distinct (at s (differ s t)) (at t (differ s t))))))
    """,
)
_THEORIES = {"Seq": _SEQ, "Set": _SET, "Multiset": _MULTISET, "Map": _MAP}
#: Laws that only walk along a chain of insertions or updates.
_FREE = re.compile(r"^\(\S+\.(at|has|size) \(\S+\.(insert|update) ")
_WORD = re.compile(r"(?<![\w.])[A-Za-z]+")


def declare_collection(library: Library, kind: str, sorts: dict[str, str]) -> None:
    """Declares `S.size`, `S.has` and so on. `sorts` gives S and E, and for a Map V, KEYS and VALUES."""
    signature, laws = _THEORIES[kind]
    if kind == "Seq" and sorts["E"] == "Int":
        signature, laws = f"{signature},{_RANGE[0]}", laws + _RANGE[1]
    words = dict(sorts)
    for entry in signature.split(","):
        name, *types = entry.replace(":", "").split()
        *arguments, result = [sorts.get(type, type) for type in types]
        words[name] = library.function(f"{sorts['S']}.{name}", arguments, result)
    by_letter = {"s": sorts["S"], "t": sorts["S"], "x": sorts["E"], "y": sorts["E"], "v": sorts.get("V", "")}
    text = _WORD.sub(lambda word: words.get(word[0], word[0]), re.sub(r"\n {8}", " ", laws))
    for law in filter(str.strip, text.split("\n")):
        variables, patterns, *also, body = [part.strip() for part in law.split("|")]
        binders = [(name, by_letter.get(name, "Int")) for name in variables.split()]
        library.law(
            binders, body, *patterns.split("; "), only_with=" ".join(also), free=bool(_FREE.search(patterns))
        )
