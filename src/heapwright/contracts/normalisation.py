"""Translates the terms of a contract into claims. What has no normal form is reported, never dropped.

A claim is a conjunction of shapes, of tests on access paths such as `\\old(a->next)->key`, and of universals
over cells; `forms/obligation.py` defines them. Anything else raises `NoNormalForm`.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

from heapwright.analysis.scalars import MIRRORED, NEGATED
from heapwright.contracts.clauses import is_shape, is_spatial, sharing_clauses
from heapwright.contracts.definitions import Grammar, NoNormalForm, split_address
from heapwright.contracts.loose_ends import has_loose_end
from heapwright.forms import logic
from heapwright.forms.expressions import COMPARISONS, OUTCOMES
from heapwright.forms.logic import Apply, At, Clause, Let, Literal, Operation, Quantifier, Term, Variable
from heapwright.forms.obligation import (
    CELL,
    GLOBAL,
    NULL,
    NUMBER,
    PARAMETER,
    REGISTER,
    RESULT,
    TERMINATED,
    Claim,
    Compare,
    Entry,
    Hop,
    Length,
    Location,
    Path,
    Reach,
    Shape,
    Temporal,
    Universal,
    Within,
    flattened,
    paths_in,
)
from heapwright.forms.separation import NIL
from heapwright.forms.types import POINTER
from heapwright.temporal.formulas import FALSE, TRUE, Formula, apply, atom, atoms

_MODALITIES = {"always": "G", "eventually": "F", "until": "U"}
_DEEPEST = 40


class _Scope(NamedTuple):
    """Where a term is read. A name that a `\\let` or a predicate binds stands for a term and its scope."""

    is_old: bool
    names: dict[Variable, tuple[Term, _Scope]]
    cell: Variable | None = None
    depth: int = 0
    is_initial: bool = False  #: in a temporal clause, outside every modality


def conjunction(claims: list[Claim]) -> Claim:
    return Claim(*(tuple(part for claim in claims for part in claim[n]) for n in range(len(Claim._fields))))  # type: ignore[arg-type]


class Normaliser:
    """Reads `requires` with `require`, and only then the other clauses with `claim`."""

    def __init__(self, grammar: Grammar, has_past: bool = True) -> None:
        self.grammar = grammar
        self._has_past = has_past  # At a call, the callee's `Pre` is now.
        self.requires = Claim()
        self.assumptions: list[str] = []
        self.has_forged_pointers = False
        self.sources: dict[
            Path, tuple[Term | None, str]
        ] = {}  #: each root of `requires`, as a term and as text
        self.placed: set[Term] = set()  #: the terms that have become shapes of `requires`
        #: Pairs that `requires` keeps apart, or unequal: each a pointer, or with True all that it reaches.
        self.separated: set[frozenset[tuple[Path, bool]]] = set()
        self.distinct: set[frozenset[tuple[Path, bool]]] = set()
        self._at_entry = True
        self._equated: list[list[Path]] = []  # the pointers of each test in `requires` that may equate them

    def require(self, clauses: list[Clause]) -> None:
        """Raises `NoNormalForm` for a shape. Another part that has none is left out, which is sound."""
        parts = [part for clause in clauses for part in self._conjuncts(clause.term, _Scope(False, {}))]
        shapes = [self._required(*part) for part in parts if is_spatial(part[0]) or _is_validity(part[0])]
        facts = [self._fact(term, scope) for term, scope in parts if not logic.mentions_shape([term])]
        self.requires = Claim(facts=tuple(fact for fact in facts if fact))
        self._place(self._without_aliases(list(dict.fromkeys(shapes)), parts))
        self.placed = {term for term, _ in parts if is_spatial(term) or _is_validity(term)}
        for part in parts:
            with suppress(NoNormalForm):
                self._note_separation(*part)
        for term, scope in parts:
            if logic.mentions_shape([term]) and not is_spatial(term):
                try:
                    self.requires = conjunction([self.requires, self._part(term, scope)])
                except NoNormalForm:
                    continue
        if any(one.keyword == other.keyword == "type invariant" for one, other in sharing_clauses(clauses)):
            self.assumptions.append("different structs share no cells of the shapes in their type invariants")
        self._at_entry = False

    def _required(self, term: Term, scope: _Scope) -> Shape:
        shape = self._shape(term, scope)
        if is_shape(term) or _is_validity(term):
            root, scope = self._resolved(term.parts()[0], scope)
            if not any(isinstance(part, Variable) for part in logic.subterms(root)):
                self.sources.setdefault(shape.roots[0], (root, logic.spelling(root)))
        return shape

    def _side(self, term: Term, scope: _Scope) -> tuple[Path, bool]:
        is_many = isinstance(term, Operation) and term.operator == "nodes"
        pointer = term.parts()[0] if is_many else term
        if isinstance(pointer, logic.Member) or (
            isinstance(pointer, Operation) and pointer.operator == "cast"
        ):
            raise NoNormalForm("it is only a part of the object")
        return self._path(pointer, scope), is_many

    def _pairs(self, terms: list[Term], scope: _Scope) -> Iterator[frozenset[tuple[Path, bool]]]:
        return map(frozenset, combinations([self._side(term, scope) for term in terms], 2))

    def _note_separation(self, term: Term, scope: _Scope) -> None:
        if isinstance(term, Operation) and term.operator in ("separated", "!="):
            known = self.separated if term.operator == "separated" else self.distinct
            known.update(self._pairs(term.operands, scope))
        elif isinstance(term, Operation) and term.operator == "!":
            [inner] = term.operands
            if isinstance(inner, Operation) and inner.operator in ("in", "=="):
                self.distinct.update(self._pairs(inner.operands, scope))

    def _without_aliases(self, shapes: list[Shape], parts: list[tuple[Term, _Scope]]) -> list[Shape]:
        """A `\\valid` pointer that is said to be another cell, or one of a shape, gets none of its own."""
        for term, scope in parts:
            if isinstance(term, Operation) and term.operator in ("==", "in"):
                with suppress(NoNormalForm):
                    first, second = (self._side(operand, scope)[0] for operand in term.operands)
                    for alias, other in [(first, second), (second, first)][: 1 + (term.operator == "==")]:
                        cells = [s for s in shapes if s.kind == "valid" and s.roots[0] == alias != other]
                        if cells and (other[:1] == (GLOBAL,) or any(s.roots[0] == other for s in shapes)):
                            shapes.remove(cells[0])
                            break
        return shapes

    def _fact(self, term: Term, scope: _Scope) -> Formula | None:
        try:
            return self._test(term, scope)
        except NoNormalForm:
            return None

    def _place(self, shapes: list[Shape]) -> None:
        """Orders the shapes so that holders come first, and adds a cell for each holder that has none."""
        owned = {shape.roots[0] for shape in shapes if shape.kind != "valid"}
        for shape in [shape for shape in shapes if shape.kind == "valid" and shape.roots[0] in owned]:
            shapes.remove(shape)
            other = next(other for other in shapes if other.roots[0] == shape.roots[0])
            if other.kind not in ("lseg", "user"):
                non_null = atom(Compare("!=", shape.roots[0], NULL))
                self.requires = self.requires._replace(facts=(*self.requires.facts, non_null))
        firsts = [shape.roots[0] for shape in shapes if shape.roots[0] != NULL]
        if len(set(firsts)) < len(firsts):
            raise NoNormalForm("two shapes of `requires` have the same root")
        for root in (root for shape in shapes for root in shape.roots if root.hops):
            holder = root.holder()
            is_held = any(s.roots[0] == holder and s.kind in ("cell", "valid") for s in shapes)
            if not is_held and (holder.base != GLOBAL or holder.hops):
                raise NoNormalForm("a shape starts in a field of a pointer that has no `\\valid` or `\\cell`")
        shapes.sort(key=lambda shape: (max(len(root.hops) for root in shape.roots), len(shape.roots)))
        self.requires = self.requires._replace(shapes=tuple(shapes))

    def claim(self, term: Term) -> Claim:
        return conjunction([self._part(*part) for part in self._conjuncts(term, _Scope(False, {}))])

    def weaker_claim(self, term: Term) -> Claim:
        """Leaves out what has no normal form, unless that is a shape."""
        claims = []
        for part, scope in self._conjuncts(term, _Scope(False, {})):
            try:
                claims.append(self._part(part, scope))
            except NoNormalForm:
                if is_spatial(part):
                    raise
        return conjunction(claims)

    def temporal(self, term: Term) -> Claim:
        parts = []
        for part, scope in self._conjuncts(term, _Scope(False, {}, is_initial=True)):
            if isinstance(part, Quantifier):
                universal = self._universal(part, scope)
                if not isinstance(universal.nodes, Entry):
                    raise NoNormalForm("a temporal clause ranges over more than the cells at entry")
                parts.append(Temporal(universal.body, universal.nodes))
            else:
                parts.append(Temporal(self._test(part, scope)))
        return Claim(temporal=tuple(parts))

    def roots(self, term: Term) -> list[Path]:
        """Of the shapes that the term asserts outright."""
        parts = self._conjuncts(term, _Scope(False, {}))
        roots: list[Path] = []
        for part, scope in parts:
            with suppress(NoNormalForm):
                roots += self._roots(part, scope)[:1] if is_shape(part) and not scope.is_old else ()
        return roots

    def locations(self, terms: list[Term]) -> list[Location]:
        """Those of an `assigns` that have a normal form."""
        found, scope = [], _Scope(True, {})
        for term in (term for term in terms if isinstance(term, logic.Read)):
            base, offset = split_address(term.address)
            is_set = term.type.kind == logic.SET
            with suppress(NoNormalForm):
                holder = self._nodes(base, scope) if is_set else self._path(base, scope)
                if not isinstance(holder, Reach):
                    found.append(
                        Location(
                            holder, offset, (term.type.target or term.type if is_set else term.type).size
                        )
                    )
        return found

    def _resolved(self, term: Term, scope: _Scope) -> tuple[Term, _Scope]:
        """Looks through labels, bound names, and predicates that are no shapes."""
        while True:
            if isinstance(term, At) and term.label in ("Pre", "Here", "Post"):
                scope = scope._replace(is_old=term.label == "Pre" and self._has_past and not self._at_entry)
                term = term.term
            elif isinstance(term, Variable) and term in scope.names:
                term, outer = scope.names[term]
                scope = outer._replace(cell=scope.cell)
            elif isinstance(term, Let):
                scope = scope._replace(names={**scope.names, term.variable: (term.value, scope)})
                term = term.body
            elif isinstance(term, Apply) and term.definition.body and not is_shape(term):
                if scope.depth > _DEEPEST or term.labels != [logic.CURRENT] or _is_recursive(term.definition):
                    raise NoNormalForm(f"`{term.definition.name}` is recursive or takes labels")
                names = {
                    p: (a, scope) for p, a in zip(term.definition.parameters, term.arguments, strict=True)
                }
                term, scope = term.definition.body, scope._replace(names=names, depth=scope.depth + 1)
            else:
                return term, scope

    def _conjuncts(self, term: Term, scope: _Scope) -> list[tuple[Term, _Scope]]:
        try:
            term, scope = self._resolved(term, scope)
        except NoNormalForm:
            return [(term, scope)]
        if isinstance(term, Operation) and term.operator == "&&":
            return [part for operand in term.operands for part in self._conjuncts(operand, scope)]
        return [(term, scope)]

    def _part(self, term: Term, scope: _Scope) -> Claim:
        if is_spatial(term) or _is_validity(term):
            return Claim(shapes=(self._shape(term, scope),))
        if isinstance(term, Quantifier):
            universal = self._universal(term, scope)
            bodies = flattened(universal.body, "&")
            return Claim(universals=tuple(universal._replace(body=body) for body in bodies))
        if isinstance(term, Operation) and term.operator == "==" and term.operands[0].type.kind == logic.SET:
            sides = [self._nodes(operand, scope) for operand in term.operands]
            now, before = sorted(sides, key=lambda nodes: isinstance(nodes, Entry))
            if not isinstance(now, Reach) or not isinstance(before, Entry):
                raise NoNormalForm("an equality of node sets does not compare the exit with the entry")
            return Claim(same_nodes=((now, before),))
        return Claim(facts=(self._test(term, scope),))

    def _roots(self, term: Term, scope: _Scope) -> tuple[Path, ...]:
        return tuple(self._path(part, scope) for part in term.parts())

    def _alternatives(self, term: Operation, scope: _Scope) -> Shape:
        """Shapes under conditions on pointers, such as `p == \\null || \\cell(p)`, make one shape."""
        shapes = [part for part in logic.subterms(term) if is_shape(part) and part.parts()]
        owner = shapes[-1].parts()[0].type.target if shapes else None
        if owner is None:
            raise NoNormalForm("a shape stands in a predicate under a condition")
        roots = [self._path(shapes[-1].parts()[0], scope)]
        cells = [self._path(part.operands[0], scope) for part in shapes if isinstance(part, Operation)]
        names = ["p0"]

        def named(leaf: Term) -> str:
            path = self._path(leaf, scope)
            if path.hops and not path.hops[-1].is_old and path.holder() in cells:
                return ""
            if path not in roots:
                roots.append(path)
                names.append(f"p{len(names)}")
            return names[roots.index(path)]

        predicate = self.grammar.anonymous(term, named, names)
        return Shape("user", tuple(roots), owner, (), predicate)

    def _shape(self, term: Term, scope: _Scope) -> Shape:
        if isinstance(term, Operation) and term.operator in ("||", "==>", "?:") and not scope.is_old:
            return self._alternatives(term, scope)
        if not (is_shape(term) or _is_validity(term)) or scope.is_old or not term.parts():
            raise NoNormalForm("a shape stands under `\\old`, a quantifier or `!`")
        roots, owner = self._roots(term, scope), term.parts()[0].type.target
        if owner is None or not owner.size:
            raise NoNormalForm("a shape's root points to no known type")
        if isinstance(term, Apply):
            return Shape("user", roots, owner, (), self.grammar.user(term.definition))
        if isinstance(term, logic.Shape):
            predicate = self.grammar.built_in(term.name, owner, term.fields)
            return Shape(term.name, roots, owner, tuple(term.fields), predicate)
        kind = "cell" if is_shape(term) else "valid"
        return Shape(kind, roots, owner, (), self.grammar.built_in("cell", owner, []))

    def _universal(self, term: Quantifier, scope: _Scope) -> Universal:
        variable = term.variables[0]
        owner = variable.type.target
        if not term.is_universal or len(term.variables) > 1 or owner is None or scope.cell:
            raise NoNormalForm("a quantifier is not a single `\\forall` over cells")
        body = self._test(term.body, scope._replace(cell=variable))
        options = flattened(body, "|")
        for option in options:
            guard = option.operands[0].atom if option.operator == "!" else None
            if isinstance(guard, Within) and guard.element == Path(CELL):
                rest = _joined("|", [other for other in options if other is not option])
                paths = [path for test in atoms(rest) for path in paths_in(test) if path.base == CELL]
                if all(len(path.hops) <= 2 for path in paths) and CELL not in [
                    path.base for path in paths_in(guard.nodes)
                ]:
                    return Universal(guard.nodes, owner, rest)
        raise NoNormalForm("a `\\forall` does not read just the cells of a `\\nodes` and their neighbours")

    def _test(self, term: Term, scope: _Scope, is_positive: bool = True) -> Formula:
        term, scope = self._resolved(term, scope)
        if isinstance(term, Literal):
            return TRUE if bool(term.value) == is_positive else FALSE
        if not isinstance(term, Operation):
            raise NoNormalForm("a shape or a quantifier stands inside a formula")
        operator, operands = term.operator, term.operands
        if operator == "!":
            return self._test(operands[0], scope, not is_positive)
        if operator in ("&&", "||", "==>"):
            signs = [is_positive != (operator == "==>" and not n) for n in range(len(operands))]
            parts = [self._test(operand, scope, sign) for operand, sign in zip(operands, signs, strict=True)]
            return _joined("&" if (operator == "&&") == is_positive else "|", parts)
        if operator in ("<==>", "?:"):
            first, then, *rest = operands
            otherwise = self._test(rest[0] if rest else then, scope, is_positive == bool(rest))
            when = _joined("|", [self._test(first, scope, False), self._test(then, scope, is_positive)])
            return _joined("&", [when, _joined("|", [self._test(first, scope), otherwise])])
        if operator in COMPARISONS:
            return self._comparison(operator if is_positive else NEGATED[operator], operands, scope)
        test = self._other_test(term, scope)
        return test if is_positive else apply("!", test)

    def _other_test(self, term: Operation, scope: _Scope) -> Formula:
        if term.operator == "in":
            element = self._path(term.operands[0], scope)
            if self._at_entry and element != Path(CELL):
                self._equated.append([element])
            return atom(Within(element, self._nodes(term.operands[1], scope)))
        if term.operator == "terminated":
            return atom(TERMINATED)
        if term.operator in _MODALITIES and not scope.is_old:
            later = scope._replace(is_initial=False)
            return apply(_MODALITIES[term.operator], *(self._test(part, later) for part in term.operands))
        raise NoNormalForm(f"`\\{term.operator}` is beyond the shape engines here")

    def _comparison(self, operator: str, operands: list[Term], scope: _Scope) -> Formula:
        left, right = (self._value(operand, scope) for operand in operands)
        if isinstance(left, Path) and left.base == NUMBER:
            operator, left, right = MIRRORED[operator], right, left
        test = Compare(operator, left, right)
        if self._at_entry and "=" in OUTCOMES[operator] and any(o.type.kind == POINTER for o in operands):
            self._equated.append(paths_in(test))
        return atom(test)

    def _aliases(self) -> list[Path]:
        """Pointers in no shape that `requires` may aim at a cell. Provers take them for numbers."""
        roots = {root for shape in self.requires.shapes for root in shape.roots}
        tests = [paths for paths in self._equated if all(path.base != NUMBER for path in paths)]
        return [path for paths in tests for path in paths if path not in roots]

    def _value(self, term: Term, scope: _Scope) -> Path | Length:
        term, scope = self._resolved(term, scope)
        if isinstance(term, logic.Shape) and term.name == "length":
            return Length(((self._path(term.pointers[0], scope), term.fields[0].offset, scope.is_old),))
        if isinstance(term, Operation) and term.operator in ("+", "-"):
            left, right = (self._value(operand, scope) for operand in term.operands)
            if isinstance(left, Path) and term.operator == "+":
                left, right = right, left
            if isinstance(left, Length) and isinstance(right, Length) and term.operator == "+":
                return Length(left.lists + right.lists, left.constant + right.constant)
            if isinstance(left, Length) and isinstance(right, Path) and right == Path(NUMBER, right.number):
                return Length(
                    left.lists, left.constant + (right.number if term.operator == "+" else -right.number)
                )
        return self._path(term, scope)

    def _path(self, term: Term, scope: _Scope) -> Path:
        term, scope = self._resolved(term, scope)
        if term.type.kind == POINTER:
            inner, offset = split_address(term)
            if inner is not term and not offset and inner.type.kind == POINTER:
                return self._path(inner, scope)
        if isinstance(term, Literal):
            return Path(NUMBER, term.value)
        if term is scope.cell:
            return Path(CELL)
        if isinstance(term, logic.Local) and not (
            term.register.in_memory and (scope.is_old or self._at_entry)
        ):
            return Path(PARAMETER if scope.is_old or self._at_entry else REGISTER, term.register.index)
        if isinstance(term, logic.Returned):
            return Path(RESULT)
        if isinstance(term, logic.Static):
            return Path(GLOBAL, term.variable.index)
        if isinstance(term, logic.Read) and not term.type.is_aggregate:
            holder, offset = split_address(term.address)
            path = self._path(holder, scope)
            if path.base != NUMBER:
                return path._replace(hops=(*path.hops, Hop(offset, term.type, scope.is_old)))
        raise NoNormalForm("a term is more than a variable, a field, a constant or a sum of lengths")

    def _nodes(self, term: Term, scope: _Scope) -> Entry | Reach:
        term, scope = self._resolved(term, scope)
        if isinstance(term, Operation) and term.operator == "nodes":
            scope = scope._replace(is_old=scope.is_old or scope.is_initial)
            root = self._path(term.operands[0], scope)
            return self._entry(root) if scope.is_old or self._at_entry else self._reach(root)
        if isinstance(term, Operation) and term.operator == "union":
            parts = [self._nodes(operand, scope) for operand in term.operands]
            entries = [part.shapes for part in parts if isinstance(part, Entry)]
            if len(entries) == len(parts):
                return Entry(tuple(sorted({index for indices in entries for index in indices})))
            if not entries:
                return Reach(tuple(root for part in parts for root in paths_in(part)))
        raise NoNormalForm("a set is more than a union of `\\nodes` of one state")

    def _reach(self, root: Path) -> Reach:
        if self._aliases() or (len(self.requires.shapes) > 1 and has_loose_end(self.requires)):
            raise NoNormalForm("`\\nodes` may follow a pointer that `requires` places in no shape")
        if self.has_forged_pointers:
            raise NoNormalForm("`\\nodes` may follow a pointer that the code makes from numbers")
        return Reach((root,))

    def _entry(self, root: Path) -> Entry:
        """The shapes that the root reaches at entry, provided that it reaches all of each."""
        shapes = self.requires.shapes
        reached = [root.dated(is_old=False)]
        found: set[int] = set()
        for path in reached:
            index = next((n for n, shape in enumerate(shapes) if shape.roots[0] == path), None)
            if index is None or not self._is_connected(shapes[index]):
                raise NoNormalForm("`\\nodes` at entry is not made of whole shapes of `requires`")
            if index not in found:
                found.add(index)
                reached += [
                    s.roots[0] for s in shapes if s.roots[0].hops[:-1] == path.hops and _extends(s, path)
                ]
                reached += [r for r in shapes[index].roots[1:] if r != NULL and shapes[index].kind == "lseg"]
        if len(found) < len(shapes) and any(path.hops for path in self._aliases()):
            raise NoNormalForm("`requires` may link one shape to another")
        return Entry(tuple(sorted(found)))

    def _is_connected(self, shape: Shape) -> bool:
        """Whether its first root reaches all its cells, and nothing that a further root names."""
        if shape.kind != "user":
            return True
        names = [shape.predicate]
        for name in names:
            definition = self.grammar.definitions[name]
            for case in definition.cases:
                held = {NIL, definition.parameters[0]}
                for cell in case.cells * len(case.cells):
                    held |= {value for _, value in cell.fields if cell.address in held}
                starts = [cell.address for cell in case.cells] + [i.arguments[0] for i in case.instances]
                if not held.issuperset(starts):
                    return False
                names += sorted({instance.predicate for instance in case.instances}.difference(names))
        return all(root in (NULL, shape.roots[0]) for root in shape.roots)


def _extends(shape: Shape, holder: Path) -> bool:
    return bool(shape.roots[0].hops) and shape.roots[0][:2] == holder[:2]


def _is_validity(term: Term) -> bool:
    is_valid = isinstance(term, Operation) and term.operator in ("valid", "valid_read")
    return is_valid and term.parts()[0].type.kind == POINTER


def _is_recursive(definition: logic.Definition) -> bool:
    return definition in logic.definitions_in(logic.defining_terms(definition))


def _joined(operator: str, parts: list[Formula]) -> Formula:
    """Binary, as the temporal logics want it."""
    if len(parts) < 2:
        return parts[0] if parts else TRUE if operator == "&" else FALSE
    return apply(operator, parts[0], _joined(operator, parts[1:]))
