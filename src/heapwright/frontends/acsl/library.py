"""The theories that an annotation may use without defining them: C's strings, and lists.

Each is ACSL itself, and is read when it is first used. The names of the first are those that Frama-C's
headers give, and a user's own definition hides them.
"""

from __future__ import annotations

from collections.abc import Callable

from heapwright.forms.logic import ABSTRACT, Definition
from heapwright.forms.types import Type

Definitions = dict[str, list[Definition]]

STRINGS = r"""
logic integer strlen{L}(char *s) = *s == 0 ? 0 : strlen(s + 1) + 1;
axiom strlen_ends{L}: \forall char *s; 0 <= strlen(s) ==> s[strlen(s)] == 0;
axiom strlen_is_first{L}: \forall char *s, integer i; 0 <= i < strlen(s) ==> s[i] != 0;
axiom strlen_is_bounded{L}: \forall char *s, integer i; 0 <= i && s[i] == 0 ==> 0 <= strlen(s) <= i;

predicate valid_string{L}(char *s) = 0 <= strlen(s) && \valid(s + (0 .. strlen(s)));
predicate valid_read_string{L}(char *s) = 0 <= strlen(s) && \valid_read(s + (0 .. strlen(s)));
predicate valid_string_or_null{L}(char *s) = s == \null || valid_string(s);
predicate valid_read_nstring{L}(char *s, integer n) = \valid_read(s + (0 .. n - 1)) || valid_read_string(s);
predicate strchr{L}(char *s, integer c) = \exists integer i; 0 <= i <= strlen(s) && s[i] == (char)c;
"""

BYTES = r"""
predicate memchr{L}(char *s, integer c, integer n) = \exists integer i; 0 <= i < n && s[i] == (char)c;
predicate memset{L}(char *s, integer c, integer n) = \forall integer i; 0 <= i < n ==> s[i] == (char)c;
predicate valid_or_empty{L}(void *s, integer n) = \valid((char *)s + (0 .. n - 1));
predicate valid_read_or_empty{L}(void *s, integer n) = \valid_read((char *)s + (0 .. n - 1));
"""

ORDERS = r"""
logic integer memcmp{A, B}(char *a, char *b, integer n) reads \at(a[0 .. n - 1], A), \at(b[0 .. n - 1], B);
axiom memcmp_is_zero{A, B}: \forall char *a, *b, integer n;
    memcmp{A, B}(a, b, n) == 0 <==> \forall integer i; 0 <= i < n ==> \at(a[i], A) == \at(b[i], B);

logic integer string_order{L}(char *a, integer m, char *b, integer n) reads a[0 .. m - 1], b[0 .. n - 1];
axiom strcmp_is_zero{L}: \forall char *a, *b, integer m, n; 0 <= m && 0 <= n ==>
    (string_order(a, m, b, n) == 0 <==> m == n && \forall integer i; 0 <= i < m ==> a[i] == b[i]);
logic integer strcmp{L}(char *a, char *b) = string_order(a, strlen(a), b, strlen(b));
"""

LISTS = r"""
logic integer length(List l) reads \nothing;
logic Element nth(List l, integer i) reads \nothing;
logic List cons(Element x, List l) reads \nothing;
logic List concat(List a, List b) reads \nothing;
logic List repeat(List l, integer n) = n <= 0 ? \Nil : concat(l, repeat(l, n - 1));
predicate same(List a, List b) reads \nothing;

axiom list_length: \forall List l; 0 <= length(l) && (length(l) == 0 <==> \is_nil(l));
axiom list_cons: \forall Element x, List l; length(cons(x, l)) == length(l) + 1 && nth(cons(x, l), 0) == x;
axiom list_cons_nth: \forall Element x, List l, integer i;
    0 < i <= length(l) ==> nth(cons(x, l), i) == nth(l, i - 1);
axiom list_concat: \forall List a, b; length(concat(a, b)) == length(a) + length(b);
axiom list_concat_nth: \forall List a, b, integer i; 0 <= i < length(a) + length(b) ==>
    nth(concat(a, b), i) == (i < length(a) ? nth(a, i) : nth(b, i - length(a)));
axiom list_same: \forall List a, b; same(a, b) <==> \is_identical(a, b);
axiom list_extensional: \forall List a, b; length(a) == length(b) &&
    (\forall integer i; 0 <= i < length(a) ==> nth(a, i) == nth(b, i)) ==> same(a, b);
"""

#: What the C library's functions do, for a program whose annotations speak of `strlen`.
CONTRACTS = {
    "strlen": ("s", r"requires valid_read_string(s); assigns \nothing; ensures \result == strlen(s);"),
    "strcmp": (
        "a b",
        r"""requires valid_read_string(a) && valid_read_string(b); assigns \nothing;
        ensures \result == 0 <==> strcmp(a, b) == 0;""",
    ),
    "strcpy": (
        "to from",
        r"""requires valid_read_string(from) && \valid(to + (0 .. strlen(from)));
        requires \separated(to + (0 .. strlen(from)), from + (0 .. strlen(from)));
        assigns to[0 .. strlen(from)];
        ensures \result == to && strlen(to) == \old(strlen(from));
        ensures \forall integer i; 0 <= i <= \old(strlen(from)) ==> to[i] == \old(from[i]);""",
    ),
}

_THEORIES = {
    **dict.fromkeys(("strlen", "valid_string", "valid_read_string", "valid_string_or_null"), STRINGS),
    **dict.fromkeys(("valid_read_nstring", "strchr"), STRINGS),
    **dict.fromkeys(("memchr", "memset", "valid_or_empty", "valid_read_or_empty"), BYTES),
    **dict.fromkeys(("memcmp", "strcmp"), ORDERS),
}

#: Other names that Frama-C's headers define.
UNMODELLED = frozenset(
    """strncmp wcslen wcscmp wcsncmp wcschr wmemchr memchr_off valid_wstring valid_read_wstring
    valid_wstring_or_null valid_read_nwstring non_escaping empty_block is_allocable __fc_heap_status
    __fc_errno""".split()  # noqa: SIM905
)


class Library:
    """`read` parses a theory with these further types, and adds its definitions to those that it is given."""

    def __init__(self, read: Callable[[str, dict[str, Type], Definitions], None]) -> None:
        self.definitions: Definitions = {}
        self._read = read
        self._lists: dict[str, tuple[Type, Definitions]] = {}

    def named(self, name: str) -> list[Definition]:
        if name in _THEORIES and name not in self.definitions:
            self._read(_THEORIES[name], {}, self.definitions)
            for definition in self.definitions.get("strlen", []):
                definition.is_axiomatised = True
        return self.definitions.get(name, [])

    def list_of(self, element: Type) -> Type:
        name = f"\\list<{_canonical(element)}>"
        if name not in self._lists:
            self._lists[name] = Type(ABSTRACT, name, 0, target=element), {}
            self._read(LISTS, {"List": self._lists[name][0], "Element": element}, self._lists[name][1])
        return self._lists[name][0]

    def on_lists(self, name: str, type: Type) -> list[Definition]:
        return self._lists[type.name][1][name]


def _canonical(type: Type) -> str:
    """`unsigned` and `unsigned int` are one type."""
    if type.kind == "integer" and type.size:
        return f"{'' if type.signed else 'u'}int{type.highest.bit_length() + type.signed}_t"
    return f"{_canonical(type.target)} *" if type.kind == "pointer" and type.target else type.name
