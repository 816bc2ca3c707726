"""The predicates, rules and actions for one program.

Each pointer field of heap cells is a binary predicate. Over them lies a ghost forest: a pointer
*owns* its target if, when it was stored, the target had no owner and did not reach the holder.
Reachability in a forest has exact first-order updates, whatever sharing and cycles the other
pointers make; this extends the spanning forests of Loginov, Reps and Sagiv (2007) to all fields.
The other pointers, and order and history, are described by labels: unary instrumentation
predicates that relate a cell to the target of one of its fields.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from heapwright.analysis.stops import Restart
from heapwright.engines.tvl.coerce import Coercer
from heapwright.engines.tvl.compiler import Compiler
from heapwright.engines.tvl.differencing import complete
from heapwright.engines.tvl.rules import contrapositives, rules_of
from heapwright.engines.tvl.structure import Vocabulary
from heapwright.engines.tvl.transformer import Updater
from heapwright.forms.kleene import (
    HALF,
    TRUE,
    Formula,
    atom,
    both,
    choose,
    closure,
    either,
    equal,
    exists,
    forall,
    implies,
    negate,
    path,
    same,
)
from heapwright.forms.three_valued import Predicate, Rule, Update
from heapwright.forms.types import Type

OWNS = "owns"
REACHES = "reaches"  #: along owning pointers, in no steps or more
ROOT = "root"
AT_MOST = "at_most"  #: the order of keys
ENTRY = "entry"  #: a cell of a graph in the precondition
START = "start"  #: the cell from which the rest of its graph was reachable at entry

MOST_NODES = 64
MOST_FIELDS = 8

A, AB = ("a",), ("a", "b")
_HOLDER, _TARGET = "?holder", "?target"


class Key(NamedTuple):
    offset: int
    type: Type


class Features(NamedTuple):
    """What the predicates must express. Fields are byte offsets."""

    fields: tuple[int, ...] = ()
    #: A struct's name and a field of it that leads back to the cell's owner. It never owns.
    back: tuple[tuple[str, int], ...] = ()
    #: The names of two structs. A cell of the first leads back to one of the second, and never owns it.
    inner: tuple[tuple[str, str], ...] = ()
    key: Key | None = None  #: the number by which cells are ordered
    is_strict: bool = False  #: whether strict orders have labels too
    selfish: tuple[int, ...] = ()  #: the fields that may point into their own cell
    history: tuple[int, ...] = ()  #: the fields whose values at entry are remembered
    frees_lent: bool = False  #: a `valid` cell of the precondition may be freed, so it is a heap cell
    has_graph: bool = False  #: the precondition has cells of which no forest is known


class NeedsPredicates(Restart):
    """The program does something that the predicates cannot express. The analysis starts again."""

    def __init__(self, features: Features) -> None:
        super().__init__()
        self.features = features


def label(kind: str, *fields: int) -> str:
    return f"{kind}[{','.join(map(str, fields))}]"


def _differ(left: str, right: str) -> Formula:
    return negate(equal(left, right))


def _owns(*pair: str) -> Formula:
    return atom(OWNS, *pair)


def _reaches(*pair: str) -> Formula:
    return atom(REACHES, *pair)


def _points(field: int, *pair: str) -> Formula:
    return atom(label("points", field), *pair)


def _owning(field: int) -> Formula:
    return atom(label("owning", field), "a")


def _label(name: str, body: Formula) -> Predicate:
    return Predicate(name, A, (), forall(("b",), body))


def _targets(features: Features, field: int) -> Iterator[tuple[str, Formula]]:
    """What a label may say of a field's target `b` and its holder `a`."""
    if field in features.selfish:
        yield "to_self", equal(*AB)
    if features.inner:
        yield "to_ancestor", _reaches("b", "a")
    if features.key:
        yield "ascends", atom(AT_MOST, "a", "b")
        yield "descends", atom(AT_MOST, "b", "a")
    if features.key and features.is_strict:
        yield "strictly_ascends", negate(atom(AT_MOST, "b", "a"))
        yield "strictly_descends", negate(atom(AT_MOST, "a", "b"))


def _predicates(features: Features) -> Iterator[Predicate]:
    yield Predicate(OWNS, AB, ("invfunction", "antireflexive"), shown=())
    reachability = either(equal(*AB), path(OWNS, *AB))
    yield Predicate(REACHES, AB, ("antisymmetric",), reachability, shown=())
    yield _label(ROOT, negate(_owns("b", "a")))
    for field in features.fields:
        yield Predicate(label("points", field), AB, ("function",))
        yield Predicate(label("owning", field), A)  # the field is NULL, or owns its target
        yield _label(label("null", field), negate(_points(field, *AB)))
        for kind, target in _targets(features, field):
            yield _label(label(kind, field), implies(_points(field, *AB), target))
    for field in sorted({field for _, field in features.back}):
        yield _label(label("only_to_owner", field), implies(_points(field, *AB), _owns("b", "a")))
        yield _label(label("to_owner", field), implies(_owns("b", "a"), _points(field, *AB)))
    if features.key:
        yield Predicate(AT_MOST, AB, ("reflexive", "transitive"), shown=())
    yield Predicate(ENTRY, A)
    yield Predicate(START, A)
    for old in features.history:
        name = label("pointed", old)
        yield Predicate(name, AB, ("function",), shown=())
        for field in features.history:
            yield _label(label("was_child", field, old), same(_points(field, *AB), atom(name, *AB)))
            yield _label(label("was_parent", field, old), implies(_points(field, *AB), atom(name, "b", "a")))


def _forest_rules(fields: tuple[int, ...]) -> Iterator[Rule]:
    owned = {field: both(_points(field, *AB), _owning(field)) for field in fields}
    yield Rule(negate(either(*owned.values())), negate(_owns(*AB)))
    for field in fields:
        yield Rule(owned[field], _owns(*AB))
        yield Rule(both(_owning(field), negate(_owns(*AB))), negate(_points(field, *AB)))
        others = either(*[owned[other] for other in fields if other != field])
        yield Rule(both(_owns(*AB), negate(others)), _points(field, *AB))
        yield Rule(both(_owning(field), others), negate(_points(field, *AB)))
    yield Rule(negate(_reaches(*AB)), negate(_owns(*AB)))
    yield from contrapositives([_owns(*AB), _reaches("b", "a")])
    yield from contrapositives([negate(_reaches("a", "c")), _reaches(*AB), _reaches("b", "c")])
    # What reaches a cell from elsewhere reaches its owner.
    above = [negate(_reaches("c", "a")), _reaches("c", "b"), _owns(*AB), _differ("c", "b")]
    yield from list(contrapositives(above))[:3]
    # Of two cells that reach a third, one reaches the other.
    unrelated = both(negate(_reaches(*AB)), negate(_reaches("b", "a")))
    yield Rule(both(unrelated, _reaches("a", "c")), negate(_reaches("b", "c")))
    only_child = both(_owns(*AB), negate(exists(("d",), both(_owns("a", "d"), _differ("d", "b")))))
    yield Rule(both(only_child, _reaches("a", "c"), _differ("a", "c")), _reaches("b", "c"))
    for steps in (both(_owns("a", "c"), _reaches("c", "b")), both(_reaches("a", "c"), _owns("c", "b"))):
        yield Rule(both(_differ(*AB), negate(exists(("c",), steps))), negate(_reaches(*AB)))


def _other_rules(features: Features) -> Iterator[Rule]:
    if features.key:
        yield Rule(negate(atom(AT_MOST, *AB)), atom(AT_MOST, "b", "a"))
        yield Rule(
            both(atom(AT_MOST, "c", "b"), negate(atom(AT_MOST, "a", "b"))), negate(atom(AT_MOST, "a", "c"))
        )
    if features.has_graph:
        step = either(*[atom(label("pointed", field), "c", "d") for field in features.history])
        reached = exists(("b",), both(atom(START, "b"), closure(("b", "a"), ("c", "d"), step)))
        yield Rule(both(negate(atom(START, "a")), negate(reached)), negate(atom(ENTRY, "a")))


def _core_updates(action: str, field: int) -> dict[str, Update]:
    """Each acts on a holder and a target. Finite differencing gives the updates of the labels."""
    points, owning = label("points", field), label("owning", field)
    at_holder, at_target = equal("a", _HOLDER), equal("b", _TARGET)
    if action == "clear":
        return {points: Update(AB, both(_points(field, *AB), negate(at_holder)))}
    if action == "point":
        return {points: Update(AB, either(_points(field, *AB), both(at_holder, at_target)))}
    if action == "adopt":
        return {
            owning: Update(A, either(_owning(field), at_holder)),
            OWNS: Update(AB, either(_owns(*AB), both(at_holder, at_target))),
            REACHES: Update(AB, either(_reaches(*AB), both(_reaches("a", _HOLDER), _reaches(_TARGET, "b")))),
            ROOT: Update(A, both(atom(ROOT, "a"), _differ("a", _TARGET))),
        }
    if action == "disown":
        is_severed = both(_reaches(_TARGET, "b"), negate(_reaches(_TARGET, "a")))
        return {
            owning: Update(A, both(_owning(field), negate(at_holder))),
            OWNS: Update(AB, both(_owns(*AB), negate(at_target))),
            REACHES: Update(AB, both(_reaches(*AB), negate(is_severed))),
            ROOT: Update(A, either(atom(ROOT, "a"), equal("a", _TARGET))),
        }
    # The holder's key becomes any number, or the target's.
    at_second = equal("b", _HOLDER)
    row, column = (
        (HALF, HALF) if action == "forget key" else (atom(AT_MOST, _TARGET, "b"), atom(AT_MOST, "a", _TARGET))
    )
    order = choose(at_holder, choose(at_second, TRUE, row), choose(at_second, column, atom(AT_MOST, *AB)))
    return {AT_MOST: Update(AB, order)}


class Schema:
    def __init__(self, features: Features) -> None:
        self.features = features
        self._predicates = {predicate.name: predicate for predicate in _predicates(features)}
        self.vocabulary = Vocabulary(self._predicates.values(), MOST_NODES, has_optional_nodes=True)
        self._compiler = Compiler(self.vocabulary)
        rules = [*_forest_rules(features.fields), *_other_rules(features)]
        rules += [rule for predicate in self._predicates.values() for rule in rules_of(predicate)]
        self.coercer = Coercer(self._compiler, rules)
        self._actions: dict[tuple[str, int], Updater] = {}
        #: All of these hold of a cell that has no pointers and no owner.
        self.labels = [p.name for p in self._predicates.values() if p.definition and p.parameters == A]

    def action(self, name: str, field: int = 0) -> Updater:
        if (name, field) not in self._actions:
            updates = complete(self._predicates, _core_updates(name, field))
            self._actions[name, field] = Updater(self._compiler, self.coercer, updates, (_HOLDER, _TARGET))
        return self._actions[name, field]
