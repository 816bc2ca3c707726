"""Shapes as inductive definitions. Each serves as a separation logic predicate and as a grammar."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from heapwright.contracts.clauses import is_shape, is_spatial
from heapwright.forms import logic
from heapwright.forms.logic import Apply, Literal, Member, Operation, Quantifier, Read, Term, Variable
from heapwright.forms.separation import NIL, Cell, Definition, Instance, Lemma, SymbolicHeap
from heapwright.forms.types import POINTER, Field, Type

_MOST_CASES = 64


class NoNormalForm(Exception):
    """Says what the shape engines cannot express."""


class Grammar:
    """Collects the definitions that a contract needs."""

    def __init__(self) -> None:
        self.definitions: dict[str, Definition] = {}
        self.types: dict[str, Type] = {}
        self._users: dict[logic.Definition, str] = {}

    def built_in(self, kind: str, owner: Type, links: list[Field]) -> str:
        """The name of the predicate, such as `list[node.next]`."""
        if kind == "graph":
            return ""
        self.types[owner.name] = owner
        fields = [link.name for link in links]
        name = f"{kind}[{owner.name.removeprefix('struct ')}{'.' if fields else ''}{','.join(fields)}]"
        if name not in self.definitions:
            inner = {"cycle": "lseg", "dlist": "dtail", "dlseg": "dspan", "ptree": "subtree"}.get(kind)
            recursive = self.built_in(inner, owner, links) if inner else name
            self.definitions[name] = Definition(name, *_built_in(kind, owner.name, fields, recursive))
        return name

    def user(self, shape: logic.Definition) -> str:
        if shape not in self._users:
            before = dict(self._users)
            name = self._users[shape] = shape.name + "'" * sum(d.name == shape.name for d in self._users)
            try:
                if shape.body is None or any(p.type.kind != POINTER for p in shape.parameters):
                    raise NoNormalForm(f"`{shape.name}` has a parameter that is no pointer")
                cases = self.heaps(shape.body, shape.parameters)
            except NoNormalForm:
                for abandoned in self._users.keys() - before.keys():
                    self.definitions.pop(self._users.pop(abandoned), None)
                raise
            self.definitions[name] = Definition(name, tuple(p.name for p in shape.parameters), cases)
        return self._users[shape]

    def anonymous(self, term: Term, named: Callable[[Term], str], parameters: list[str]) -> str:
        """A formula as a predicate. `named` gives the parameter for a term, and adds it to the list."""
        cases = tuple(_Case(self, [], named).heap(literals) for literals in alternatives(term))
        name = f"cases[{len(self.definitions)}]"
        self.definitions[name] = Definition(name, tuple(parameters), cases)
        return name

    def heaps(self, term: Term, free: list[Variable]) -> tuple[SymbolicHeap, ...]:
        return tuple(_Case(self, free).heap(literals) for literals in alternatives(term))

    def lemmas(self, clauses: list[logic.Clause]) -> tuple[Lemma, ...]:
        """Those that have a normal form."""
        found = []
        for clause in clauses:
            with suppress(NoNormalForm):
                found.append(self.lemma(clause))
        return tuple(found)

    def lemma(self, clause: logic.Clause) -> Lemma:
        term, free = clause.term, []
        while isinstance(term, Quantifier) and term.is_universal:
            free += term.variables
            term = term.body
        if isinstance(term, Operation) and term.operator == "==>":
            left, right = (self.heaps(side, free) for side in term.operands)
            if len(left) == len(right) == 1:
                return Lemma(clause.name, left[0], right[0])
        raise NoNormalForm("a lemma on shapes reads `\\forall ...; A ==> B`, with no `||`")


def _built_in(
    kind: str, owner: str, links: list[str], inner: str
) -> tuple[tuple[str, ...], tuple[SymbolicHeap, ...]]:
    """`dtail`, `dspan` and `subtree` take as a last parameter the cell that they point back to."""

    def step(values: list[str], *calls: tuple[str, ...]) -> SymbolicHeap:
        cell = Cell("x", owner, tuple(zip(links, values, strict=True)))
        fresh = tuple(value for value in values if value.startswith("n") and value != NIL)
        return SymbolicHeap((cell,), tuple(Instance(inner, call) for call in calls), existentials=fresh)

    empty = SymbolicHeap(equal=(("x", NIL),))
    children = [f"n{number}" for number in range(len(links))]
    back, extra = ("p", ("p",)) if kind in ("dtail", "dspan", "subtree") else (NIL, ())
    if kind in ("cell", "valid"):
        return ("x",), (step([]),)
    if kind in ("list", "tree"):
        return ("x",), (empty, step(children, *((child,) for child in children)))
    if kind == "lseg":
        longer = step(["n"], ("n", "y"))._replace(distinct=(("x", "y"),))
        return ("x", "y"), (SymbolicHeap(equal=(("x", "y"),)), longer)
    if kind == "cycle":
        return ("x",), (step(["n"], ("n", "x")),)
    if kind in ("dlist", "dtail"):
        return ("x", *extra), (empty, step(["n", back], ("n", "x")))
    if kind in ("dlseg", "dspan"):
        ended = SymbolicHeap(equal=(("x", NIL), ("y", back)))
        return ("x", "y", *extra), (ended, step(["n", back], ("n", "y", "x")))
    return ("x", *extra), (empty, step([back, *children[1:]], *((child, "x") for child in children[1:])))


def alternatives(term: Term, is_positive: bool = True) -> list[list[tuple[Term, bool]]]:
    """The disjunctive normal form, as signed literals. The variables of an `\\exists` are left free."""
    if isinstance(term, Literal):
        return [[]] if bool(term.value) == is_positive else []
    if isinstance(term, Quantifier) and term.is_universal != is_positive and is_spatial(term):
        return alternatives(term.body, is_positive)
    if not isinstance(term, Operation) or term.operator not in ("!", "&&", "||", "==>", "?:"):
        return [[(term, is_positive)]]
    first, *rest = term.operands
    if term.operator == "!":
        return alternatives(first, not is_positive)
    if term.operator == "?:" or (term.operator == "==>" and is_positive):
        otherwise = alternatives(rest[1], is_positive) if rest[1:] else [[]]
        taken = _product([alternatives(first), alternatives(rest[0], is_positive)])
        return _product([alternatives(first, False), otherwise]) + taken
    if term.operator == "==>":
        return _product([alternatives(first), alternatives(rest[0], False)])
    parts = [alternatives(operand, is_positive) for operand in term.operands]
    return _product(parts) if (term.operator == "&&") == is_positive else [c for part in parts for c in part]


def _product(parts: list[list[list[tuple[Term, bool]]]]) -> list[list[tuple[Term, bool]]]:
    cases: list[list[tuple[Term, bool]]] = [[]]
    for part in parts:
        cases = [case + more for case in cases for more in part]
        if len(cases) > _MOST_CASES:
            raise NoNormalForm(f"a shape has more than {_MOST_CASES} cases")
    return cases


def field_at(owner: Type, offset: int) -> Field | None:
    return next((field for field in owner.scalars() if field.offset == offset), None)


def split_address(address: Term) -> tuple[Term, int]:
    """A pointer, and the constant number of bytes by which the address lies beyond it."""
    if isinstance(address, Member):
        base, offset = split_address(address.address)
        return base, offset + address.field.offset
    if isinstance(address, Operation) and address.operator == "cast":
        return split_address(address.operands[0])
    if isinstance(address, Operation) and address.operator == "shift" and address.type.target:
        pointer, count = address.operands
        if isinstance(count, Literal):
            base, offset = split_address(pointer)
            return base, offset + count.value * address.type.target.size
    return address, 0


class _Case:
    """Builds one symbolic heap. A field that is read becomes an existential in its cell."""

    def __init__(
        self, grammar: Grammar, free: list[Variable], named: Callable[[Term], str] | None = None
    ) -> None:
        self._grammar = grammar
        self._named = named
        self._names = {variable: variable.name for variable in free}
        self._fresh: list[str] = []
        self._fields: dict[str, dict[int, str]] = {}

    def heap(self, literals: list[tuple[Term, bool]]) -> SymbolicHeap:
        owners: list[tuple[str, Type]] = []
        instances: list[Instance] = []
        pairs: dict[bool, list[tuple[str, str]]] = {True: [], False: []}
        for term, is_positive in literals:
            values = tuple(self._value(part) for part in term.parts())
            if isinstance(term, Operation) and term.operator in ("==", "!="):
                pairs[(term.operator == "==") == is_positive].append((values[0], values[1]))
            elif not is_positive or not is_shape(term):
                raise NoNormalForm("a shape's definition holds more than shapes and equalities of pointers")
            elif isinstance(term, Apply):
                instances.append(Instance(self._grammar.user(term.definition), values))
            elif isinstance(term, logic.Shape) and term.name != "graph":
                instances.append(Instance(self._grammar.built_in(term.name, term.owner, term.fields), values))
            elif isinstance(term, Operation) and term.operands[0].type.target:
                owners.append((values[0], term.operands[0].type.target))
            else:
                raise NoNormalForm("`\\graph` has no inductive definition")
        cells = tuple(self._cell(address, owner) for address, owner in owners)
        if self._fields:
            raise NoNormalForm("a shape's definition reads a field of a pointer that has no `\\cell` there")
        heap = SymbolicHeap(cells, tuple(instances), (), tuple(pairs[False]), tuple(self._fresh))
        return _with_equalities(heap, pairs[True])

    def _cell(self, address: str, owner: Type) -> Cell:
        self._grammar.types[owner.name] = owner
        values = self._fields.pop(address, {})
        fields = [(field_at(owner, offset), values[offset]) for offset in sorted(values)]
        if not all(field for field, _ in fields):
            raise NoNormalForm(f"a shape's definition reads outside the fields of a `{owner}`")
        return Cell(address, owner.name, tuple((field.name, value) for field, value in fields if field))

    def _value(self, term: Term) -> str:
        term, offset = split_address(term)
        if term.type.kind == POINTER and not offset:
            if isinstance(term, Literal) and not term.value:
                return NIL
            if self._named and (name := self._named(term)):
                return name
            if isinstance(term, Variable):
                if term not in self._names:
                    self._names[term] = self._existential()
                return self._names[term]
            if isinstance(term, Read):
                holder, offset = split_address(term.address)
                fields = self._fields.setdefault(self._value(holder), {})
                if offset not in fields:
                    fields[offset] = self._existential()
                return fields[offset]
        raise NoNormalForm("a shape's definition speaks of more than pointers to whole cells")

    def _existential(self) -> str:
        self._fresh.append(f"_{len(self._fresh) + 1}'")
        return self._fresh[-1]


def _with_equalities(heap: SymbolicHeap, equal: list[tuple[str, str]]) -> SymbolicHeap:
    """Adds them, and replaces each existential that equals another term by that term."""
    same: dict[str, str] = {}

    def find(term: str) -> str:
        return find(same[term]) if term in same else term

    kept = []
    for pair in equal:
        left, right = sorted(map(find, pair), key=heap.existentials.__contains__)
        if right not in heap.existentials:
            kept.append((left, right))
        elif left != right:
            same[right] = left
    return SymbolicHeap(
        tuple(Cell(find(c.address), c.kind, tuple((f, find(v)) for f, v in c.fields)) for c in heap.cells),
        tuple(Instance(call.predicate, tuple(map(find, call.arguments))) for call in heap.instances),
        tuple(kept),
        tuple((find(left), find(right)) for left, right in heap.distinct),
        tuple(name for name in heap.existentials if name not in same),
    )
