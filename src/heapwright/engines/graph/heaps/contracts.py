"""A contract as more control program: a prelude that builds the inputs, and a check for each goal.

An input shape starts as a summary whose patterns are those of its definition. After the return a
cursor walks to an arbitrary cell, by the same rules that the program uses, and the goal is tested
there. A run on which a goal may fail ends in a state that marks it `unproved`.
"""

from __future__ import annotations

from collections.abc import Hashable
from itertools import combinations

from heapwright.analysis.scalars import NEGATED
from heapwright.engines.graph.heaps.library import MARKS, among, but, field_label
from heapwright.engines.graph.heaps.seeds import seed
from heapwright.engines.graph.heaps.statements import Statements
from heapwright.engines.graph.heaps.summaries import OUT, UP
from heapwright.forms.expressions import Global
from heapwright.forms.grammars import SKIP, Term, attempt, choice, sequence, when
from heapwright.forms.obligation import (
    CELL,
    GLOBAL,
    NUMBER,
    PARAMETER,
    RESULT,
    Claim,
    Compare,
    Entry,
    Obligation,
    Path,
    Reach,
    Shape,
    Universal,
    paths_in,
)
from heapwright.forms.program import Function
from heapwright.forms.types import POINTER
from heapwright.result import GaveUp
from heapwright.temporal.formulas import Formula, atoms

_KINDS = ("list", "tree", "dlist", "ptree")  #: of shape, that have rules
_MOST_LINKS = 4


class Beyond(GaveUp):
    """A part of the contract has no rules."""


class Contract:
    def __init__(self, statements: Statements, function: Function, obligation: Obligation) -> None:
        self.statements = statements
        self.machine = statements.machine
        self.values, self.memory, self.rule = statements.values, statements.memory, statements.rule
        self.function = function
        self.obligation = obligation
        self.refusals: dict[int, str] = {}  #: the goals that have no check, each with the reason
        self._end = SKIP

    def start(self) -> Term:
        values, parameters = self.values, self.function.parameters
        steps = [
            sequence(values.unknown(each.type, "v0"), values.write(f"entry{each.index}", "v0"))
            for each in parameters
        ]
        shapes = self.obligation.requires.shapes
        roots = [shape.roots[0] for shape in shapes]
        if len(set(roots)) < len(roots):
            raise Beyond("two shapes of the `requires` have one root", self.function.position)
        steps += [self._given(index, shape) for index, shape in enumerate(shapes)]
        steps += [self._assumed(fact) for fact in self.obligation.requires.facts]
        steps += [values.read(f"entry{each.index}", f"v{n}") for n, each in enumerate(parameters)]
        steps.append(values.keep([f"entry{index}" for index in self.obligation.kept()]))
        result = self.function.result
        self._end = self._checks()
        site = self.statements.site(self.function, result if result.size else None, lambda: self._end)
        return sequence(*steps, self.statements.enter(self.function, site, len(parameters)))

    def _given(self, index: int, shape: Shape) -> Term:
        values, root = self.values, shape.roots[0]
        if shape.kind in ("cell", "valid"):
            text = f"+c parout:0 {'heap' if shape.kind == 'cell' else 'root'}; +c -size-> {shape.owner.size}"
            made = self.rule("given_cell", f"{text}; +c -given-> {index}", "out v1")
        elif shape.kind in _KINDS and len(shape.links) <= _MOST_LINKS:
            pair = seed(self.machine.summaries, self.obligation, index)
            text = f"{self.machine.summaries.new_summary('+s', pair.before, pair)}; +s parout:0"
            cells = sequence(self.rule(f"given_{shape.kind}", text, "out v1"), self.machine.concretise("v1"))
            made = choice(values.between(0, 0, "v1"), cells)
        else:
            raise Beyond(
                f"a `requires` with the shape `{shape.kind}` has no graph rules", self.function.position
            )
        if root.base == PARAMETER and not root.hops:
            return sequence(made, values.write(f"entry{root.number}", "v1"))
        fault = self.machine.fault(
            Beyond("the root of a shape is no field of a cell", self.function.position)
        )
        if not root.hops:
            return fault
        stored = attempt(self.memory.store("v0", root.hops[-1].offset, root.hops[-1].type, "v1"), fault)
        return sequence(made, self._path(root.holder(), "v0", stored, fault))

    def _assumed(self, fact: Formula) -> Term:
        try:
            return self._may_be(fact, True)
        except Beyond:
            return SKIP

    def _path(self, path: Path, into: str, then: Term, stuck: Term) -> Term:
        """Evaluates a path, and goes on with `stuck` if it may read through no pointer."""
        for hop in reversed(path.hops):
            load = self.memory.load(into, hop.offset, hop.type, into)
            if hop.is_old:
                if f"old{hop.offset}" not in self.machine.library.olds or hop.type.kind != POINTER:
                    raise Beyond("it reads an old value that the graph does not keep")
                load = self.rule(
                    "load_old", f"c parin:0; c -old{hop.offset}-> v; v parout:1", into, f"out {into}"
                )
            then = when(load, sequence(self.machine.concretise(into), then), stuck)
        if path.base == NUMBER:
            return sequence(self.values.between(path.number, path.number, into), then)
        if path.base == GLOBAL:
            address: Global = self.machine.program.globals[path.number]
            return sequence(self.values.evaluate(address, int(into[1:])), then)
        return when(self.values.read(_register(path), into), then, stuck)

    def _may_be(self, test: Formula, outcome: bool) -> Term:
        """Has a run unless the test surely has the other outcome."""
        if test.operator == "!":
            return self._may_be(test.operands[0], not outcome)
        if test.operator == "atom":
            compare = test.atom
            if not (
                isinstance(compare, Compare)
                and isinstance(compare.left, Path)
                and isinstance(compare.right, Path)
            ):
                raise Beyond("lengths and membership have no graph rules")
            operator = compare.operator if outcome else NEGATED[compare.operator]
            right = self._path(compare.right, "v1", self.values.compare(operator, "v0", "v1"), SKIP)
            return self._path(compare.left, "v0", right, SKIP)
        parts = [self._may_be(operand, outcome) for operand in test.operands]
        if (test.operator in ("&", "true")) == outcome:
            return sequence(*parts)
        return choice(*parts) if parts else self.machine.library.never()

    def _checks(self) -> Term:
        """What follows the return, with the result in `v0`."""
        values, position = self.values, self.function.position
        roots = [f"root{n}" for n in range(len(self.obligation.roots))]
        leaks = sequence(
            values.keep([RESULT, *roots]), self.statements.without_leak(position, self.memory.sweep())
        )
        for name, path in zip(roots, self.obligation.roots, strict=True):
            leaks = sequence(self._path(path, "v0", values.write(name, "v0"), SKIP), leaks)
        ways = [leaks]
        for number, goal in enumerate(self.obligation.goals):
            unproved = self.rule("unproved", "g Run; g -new:unproved-> k; k parin:0", number)
            try:
                ways += self._goal(
                    goal.claim,
                    sequence(values.keep([]), self.memory.collect(), self.memory.sweep(), unproved),
                )
            except Beyond as reason:
                self.refusals[number] = str(reason)
        point = self.machine.point(self, "after_return", lambda: choice(*ways))
        result = values.write(RESULT, "v0") if self.function.result.size else SKIP
        return sequence(result, self.machine.go(point))

    def _goal(self, claim: Claim, fail: Term) -> list[Term]:
        if claim.temporal:
            raise Beyond("the graph engine checks no temporal clause of a contract")
        ways = [sequence(self._may_be(fact, False), fail) for fact in claim.facts]
        ways += [self._shape(shape, fail) for shape in claim.shapes]
        real = self.machine.library.real
        for one, other in combinations(claim.shapes, 2):
            text = f"a parin:0; b parin:1; a -{{{real}*}}-> c; b -{{{real}*}}-> c; c not:Number"
            overlap = sequence(self.rule("overlap", text, "v0", "v1"), fail)
            ways.append(self._path(one.roots[0], "v0", self._path(other.roots[0], "v1", overlap, fail), fail))
        ways += [self._universal(universal, fail) for universal in claim.universals]
        return ways + [
            way for reach, entry in claim.same_nodes for way in self._same_nodes(reach, entry, fail)
        ]

    def _walk(self, check: Term, step: Term, needed: list[Hashable]) -> Term:
        """From the cell in `v0`: at each cell either `check` runs, or `step` puts the next one in `v0`.

        What the cursor has left behind is forgotten, but only after the check on the next cell.
        """
        values, machine = self.values, self.machine
        labels = sorted({_register(path) for each in needed for path in paths_in(each)} | {CELL})
        point = machine.point(object(), "inspect", lambda: sequence(values.read(CELL, "v0"), step, visit))
        onward = sequence(values.keep(labels), self.memory.collect(), machine.go(point, True))
        visit: Term = sequence(values.write(CELL, "v0"), choice(check, onward))
        return visit

    def _over(self, nodes: Entry | Reach, check: Term, needed: list[Hashable], fail: Term) -> Term:
        """Runs `check` with any of the cells in `v0`, and perhaps with others."""
        fields = but(*MARKS, *self.machine.library.ghosts)
        follow = self.rule("follow", f"c parin:0; c -{fields}-> v; v parout:1 not:Number", "v0", "out v0")
        block = self.rule("block_of", "a parin:0; a -base-> c; c parout:1", "v0", "out v0")
        settle = sequence(self.machine.concretise("v0"), attempt(block))
        walk = sequence(settle, self._walk(check, sequence(follow, settle), needed))
        if isinstance(nodes, Reach):
            start = sequence(self.values.is_pointer("v0"), walk)
            return choice(
                *(self._path(root, "v0", start, fail) for root in nodes.roots), self.machine.library.never()
            )
        picks = [self.rule("pick", f"c parout:0; c -{label}-> k", "out v0") for label in ("given", "first")]
        return self._if_all_remain(sequence(choice(*picks), walk), fail)

    def _if_all_remain(self, then: Term, fail: Term) -> Term:
        return when(
            choice(*(self.rule("some_gone", f"g Run {how}") for how in ("lost", "freed"))), fail, then
        )

    def _was_given(self, entry: Entry) -> Term:
        texts = [f"c parin:0; c -given-> {index}" for index in entry.shapes]
        return choice(*(self.rule("was_given", text, "v0") for text in texts), self.machine.library.never())

    def _universal(self, universal: Universal, fail: Term) -> Term:
        nodes, size = universal.nodes, universal.owner.size
        applies = self.rule("is_as_large", f"c parin:0; c -size-> s; ? s >= {size}", "v0")
        check = sequence(
            self._was_given(nodes) if isinstance(nodes, Entry) else applies,
            self._may_be(universal.body, False),
            fail,
        )
        return self._over(nodes, check, atoms(universal.body), fail)

    def _same_nodes(self, reach: Reach, entry: Entry, fail: Term) -> list[Term]:
        """Every reached cell was given; none is gone; and the roots reach all cells that there are."""
        values = self.values
        if any(self.obligation.requires.shapes[index].kind == "valid" for index in entry.shapes):
            raise Beyond("the nodes of a `\\valid` cell have no graph rules")
        stranger = when(self._was_given(entry), self.machine.library.never(), fail)
        roots = [f"root{n}" for n in range(len(reach.roots))]
        missed = sequence(values.keep(roots), self.memory.garbage("run -top-> g", only_given=True), fail)
        for name, root in zip(roots, reach.roots, strict=True):
            missed = self._path(root, "v0", sequence(values.write(name, "v0"), missed), fail)
        return [self._over(reach, stranger, [], fail), self._if_all_remain(missed, fail)]

    def _shape(self, shape: Shape, fail: Term) -> Term:
        if shape.kind not in _KINDS:
            raise Beyond(f"the shape `{shape.kind}` has no graph rules")
        values, memory, never = self.values, self.memory, self.machine.library.never()
        back, links = shape.back(), shape.onward()

        def ends_well(value: str, points_back: Term) -> Term:
            """Has a run if the value may be neither NULL nor a cell whose back link is right."""
            is_cell = self.rule("is_cell", f"c parin:0 heap; c -size-> s; ? s >= {shape.owner.size}", value)
            wrong = (
                never
                if back is None
                else when(
                    memory.load(value, back.offset, back.type, "v2"),
                    sequence(self.machine.concretise("v2"), when(points_back, never)),
                )
            )
            return when(values.is_null(value), never, when(is_cell, wrong))

        faults = [self._shared([field_label(link.offset, link.type) for link in links], back is not None)]
        for link in links:
            loaded = sequence(self.machine.concretise("v1"), ends_well("v1", values.same("v0", "v2")))
            faults.append(when(memory.load("v0", link.offset, link.type, "v1"), loaded))
        steps = choice(*(memory.load("v0", link.offset, link.type, "v0") for link in links))
        step = sequence(steps, self.machine.concretise("v0"), self.rule("is_heap", "c parin:0 heap", "v0"))
        walk = sequence(values.is_pointer("v0"), self._walk(sequence(choice(*faults), fail), step, []))
        return self._path(
            shape.roots[0], "v0", choice(sequence(ends_well("v0", values.is_null("v2")), fail), walk), fail
        )

    def _shared(self, links: list[str], points_back: bool) -> Term:
        """Has a run if links from `v0` may meet, or return. Right back links leave only siblings to meet."""
        if points_back:
            texts = [f"r parin:0; r -{a}-> c; r -{b}-> c; c not:Number" for a, b in combinations(links, 2)]
            return choice(*(self.rule("twins", text, "v0") for text in texts), self.machine.library.never())
        labels = [*links, OUT, UP]
        onward = f"r parin:0; r -{{{among(*labels)}*}}-> a"
        meet = f"{onward}; a -{among(*labels, name='l')}-> c; c not:Number"
        texts = [
            f"{meet}; c -=-> r",
            f"{meet}; c -base-> b",
            f"{meet}; r -{{{among(*labels)}*}}-> b; b -{among(*labels)}-> c; a -!=-> b",
        ]
        texts += [
            f"{onward}; a -{one}-> c; a -{other}-> c; c not:Number" for one, other in combinations(labels, 2)
        ]
        return choice(*(self.rule("shared", text, "v0") for text in texts))


def _register(path: Path) -> str:
    return f"entry{path.number}" if path.base == PARAMETER else path.base
