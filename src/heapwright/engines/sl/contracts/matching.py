"""Shows that a state has given shapes, by running their definitions over its cells and its rules.

A goal takes the cell at its first argument and leaves goals for its fields. What a predicate of the state
leaves of a goal is a least fixpoint over its rules, which is an induction on that predicate. Each cell is
taken at most once, so the shapes are disjoint. It is incomplete: the entailment prover takes over from it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

from heapwright.engines.sl.machine import Machine
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.rules import Grammar, Rule, edge, provided_by
from heapwright.forms import separation
from heapwright.forms.separation import Definition, SymbolicHeap
from heapwright.forms.types import Type
from heapwright.numeric.linear import Linear
from heapwright.semantics.memory import Block, Pointer, State, cell_key, key_of, key_offset, key_size
from heapwright.semantics.symbolic import linear

NIL = -1
VAGUE = -2  #: a value that may or may not equal any other
_LOCAL = 1000
_MOST_GOALS = 12
_DEEPEST = 40

#: A predicate, and names: blocks, `NIL` or `VAGUE`. Different blocks have different addresses.
Goal: TypeAlias = tuple[str, tuple[int, ...]]
#: The goals that are left, and whether every cell was taken.
Outcome: TypeAlias = tuple[tuple[Goal, ...], bool]
_Taker: TypeAlias = Callable[[Goal], list[Outcome]]
_Question: TypeAlias = tuple[int, tuple[int, ...], Goal]


class Stuck(Exception):
    pass


def name_of(state: State, value: object) -> int:
    if not isinstance(value, Pointer):
        is_zero = isinstance(value, int | Linear) and state.numbers.range(
            state.numbers.resolve(linear(value))
        ) == (0, 0)
        return NIL if is_zero else VAGUE
    block = state.blocks[value.block]
    is_live = block.alive and not (isinstance(block, PredicateInstance) and block.is_optional)
    return value.block if is_live and not value.offset and value.index is None else VAGUE


class Matcher:
    def __init__(self, machine: Machine, definitions: dict[str, Definition], types: dict[str, Type]) -> None:
        self._machine = machine
        self.rules = machine.book.rules
        self._definitions = dict(definitions)
        self._layouts = {
            name: (type.size, {field.name: key_of(field.offset, field.type) for field in type.scalars()})
            for name, type in types.items()
        }
        self._known: dict[tuple[Grammar, tuple[int, ...], Goal], list[Outcome]] = {}

    def match(self, state: State, goals: list[Goal]) -> list[tuple[frozenset[int], bool]]:
        """For each case, the blocks that the goals take, and whether they take all of them."""
        takers: dict[int, _Taker] = {}
        for number, block in state.blocks.items():
            if not isinstance(block, PredicateInstance):
                takers[number] = partial(self._take_cell, state, block)
            elif block.root == number:
                names = tuple(name_of(state, Pointer(name, 0)) for name in (number, *block.arguments))
                takers[number] = partial(self._take_instance, block.grammar, names)
        return [
            (used, whole) for _, used, whole in self._expand(goals, takers, set(state.blocks), frozenset())
        ]

    def list_blocks(self, state: State, start: int, link: int) -> frozenset[int]:
        """The blocks whose cells are just those of a list."""
        name, size = f"\\list at {link}", self._machine.program.pointer_size
        self._layouts[name] = (link + size, {"link": cell_key(link, size, False)})
        step = SymbolicHeap(
            (separation.Cell("x", name, (("link", "n"),)),), (separation.Instance(name, ("n",)),)
        )
        self._definitions[name] = Definition(
            name, ("x",), (SymbolicHeap(equal=(("x", separation.NIL),)), step)
        )
        cases = set(self.match(state, [(name, (start,))]))
        if len(cases) != 1 or not min(cases)[1]:
            raise Stuck
        return min(cases)[0]

    def _expand(
        self, goals: list[Goal], takers: dict[int, _Taker], inside: set[int], used: frozenset[int]
    ) -> Iterator[tuple[list[Goal], frozenset[int], bool]]:
        self._machine.budget.spend()
        goals = [part for goal in goals for part in self._simplified(goal, 0)]
        goal = next((goal for goal in goals if goal[1][0] in inside), None)
        if goal is None:
            yield goals, used, True
            return
        root = goal[1][0]
        if root in used or root not in takers:
            raise Stuck
        goals.remove(goal)
        for more, is_whole in takers[root](goal):
            for rest, taken, are_whole in self._expand([*goals, *more], takers, inside, used | {root}):
                yield rest, taken, is_whole and are_whole

    def _simplified(self, goal: Goal, depth: int) -> list[Goal]:
        """Applies cases without a cell, until each goal needs the cell at its first argument."""
        definition = self._definitions[goal[0]]
        for case in definition.cases if depth < _DEEPEST else ():
            if not case.cells and not case.existentials:
                goals = _applied(case, dict(zip(definition.parameters, goal[1], strict=True)))
                if goals is not None:
                    return [part for inner in goals for part in self._simplified(inner, depth + 1)]
        if not goal[1] or goal[1][0] < 0:
            raise Stuck
        return [goal]

    def _unfolded(self, goal: Goal, size: object, field: Callable[[int], int]) -> list[Goal]:
        definition = self._definitions[goal[0]]
        for case in definition.cases:
            if len(case.cells) != 1 or case.cells[0].address != definition.parameters[0]:
                continue
            least, keys = self._layouts[case.cells[0].kind]
            names = dict(zip(definition.parameters, goal[1], strict=True)) | {separation.NIL: NIL}
            fits = isinstance(size, int) and size >= least
            for name, term in case.cells[0].fields:
                value = field(keys[name])
                fits = fits and (term not in names or names[term] == value != VAGUE)
                names[term] = value
            if fits and all(name in names for name in case.existentials):
                goals = _applied(case, names)
                if goals is not None:
                    return goals
        raise Stuck

    def _take_cell(self, state: State, block: Block, goal: Goal) -> list[Outcome]:
        return [
            (tuple(self._unfolded(goal, block.size, partial(_field, block, partial(name_of, state)))), True)
        ]

    def _take_instance(self, grammar: Grammar, names: tuple[int, ...], goal: Goal) -> list[Outcome]:
        def solve(names: tuple[int, ...], goal: Goal) -> list[Outcome]:
            if (grammar, names, goal) not in self._known:
                self._known[grammar, names, goal] = _Induction(self, grammar).solve(names, goal)
            return self._known[grammar, names, goal]

        return _canonically(solve, names, goal)

    def take_rule(
        self, rule: Rule, names: tuple[int, ...], goal: Goal, below: Callable[[int], _Below]
    ) -> set[Outcome]:
        """`below(index)` says what the rules for that child leave of a goal."""

        def name(variable: int) -> int:
            return names[variable] if variable < len(names) else _LOCAL + variable

        content, cell = rule.content, Block(0, "")
        cell.fill = content.fill
        for key, datum in content.data:
            cell.put(key, datum)
        for key, variable, offset in rule.links:
            cell.put(key, Pointer(name(variable), offset))
        field = partial(
            _field,
            cell,
            lambda value: value.block if isinstance(value, Pointer) and not value.offset else VAGUE,
        )
        takers: dict[int, _Taker] = {
            name(root): partial(_canonically, below(index), tuple(map(name, (root, *arguments))))
            for index, (root, arguments, _) in enumerate(rule.children)
        }
        inside = {names[0], *(name(variable) for child in rule.children for variable in provided_by(child))}
        outcomes: set[Outcome] = set()
        for rest, used, whole in self._expand(
            self._unfolded(goal, content.size, field), takers, inside, frozenset()
        ):
            if len(rest) > _MOST_GOALS:
                raise Stuck
            outer = [
                (predicate, tuple(VAGUE if n >= _LOCAL else n for n in terms)) for predicate, terms in rest
            ]
            outcomes.add((tuple(sorted(outer)), whole and len(used) == len(takers)))
        return outcomes


_Below: TypeAlias = Callable[[tuple[int, ...], Goal], list[Outcome]]


class _Induction:
    def __init__(self, matcher: Matcher, grammar: Grammar) -> None:
        self._matcher = matcher
        self._grammar = grammar
        self._rules = matcher.rules
        self._table: dict[_Question, set[Outcome]] = {}

    def solve(self, names: tuple[int, ...], goal: Goal) -> list[Outcome]:
        if not all(self._rules[id].content.is_alive for id in self._grammar.rule_ids()):
            raise Stuck  # A name there may be an address that is in use again.
        self._known(self._grammar.first, names, goal)
        size = -1
        while size != (size := len(self._table) + sum(map(len, self._table.values()))):
            for id, inner, wanted in reversed(list(self._table)):
                below = partial(self._below, id)
                self._table[id, inner, wanted] |= self._matcher.take_rule(
                    self._rules[id], inner, wanted, below
                )
        return self._known(self._grammar.first, names, goal)

    def _below(self, id: int, index: int) -> _Below:
        return partial(self._known, self._grammar.edges[edge(id, index)])

    def _known(self, ids: frozenset[int], names: tuple[int, ...], goal: Goal) -> list[Outcome]:
        return sorted({outcome for id in ids for outcome in self._table.setdefault((id, names, goal), set())})


def _field(cell: Block, named: Callable[[object], int], key: int) -> int:
    value = cell.cells.get(key)
    if isinstance(value, Pointer | Linear):
        return named(value)
    return (
        NIL
        if value == 0 or (cell.fill == 0 and not cell.overlapping(key_offset(key), key_size(key)))
        else VAGUE
    )


def _canonically(solve: _Below, names: tuple[int, ...], goal: Goal) -> list[Outcome]:
    """Asks with the names renumbered from 0, so that there are finitely many questions."""
    order = [name for name in dict.fromkeys((*names, *goal[1])) if name >= 0]

    def renamed(terms: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(order.index(term) if term >= 0 else term for term in terms)

    return [
        (tuple((name, tuple(order[t] if t >= 0 else t for t in terms)) for name, terms in goals), is_whole)
        for goals, is_whole in solve(renamed(names), (goal[0], renamed(goal[1])))
    ]


def _applied(case: SymbolicHeap, names: dict[str, int]) -> list[Goal] | None:
    """The instances of the case, if its equalities and disequalities surely hold."""
    names[separation.NIL] = NIL
    pairs = [(pair, True) for pair in case.equal] + [(pair, False) for pair in case.distinct]
    for (left, right), is_equal in pairs:
        if VAGUE in (names[left], names[right]) or (names[left] == names[right]) != is_equal:
            return None
    return [(call.predicate, tuple(names[term] for term in call.arguments)) for call in case.instances]
