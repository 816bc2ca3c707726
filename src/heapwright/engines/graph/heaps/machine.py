"""What all generated control programs share: a program counter, faults, and tidying between steps.

One recipe, `step`, runs from one point of the program to the next, so only the heaps at points are
states. A fault ends its run in a state that the rule `faulty` forbids.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial

from heapwright.analysis.stops import NotModelled
from heapwright.engines.graph.heaps.learning import learn_pairs, learn_patterns
from heapwright.engines.graph.heaps.library import Library
from heapwright.engines.graph.heaps.memory import Memory
from heapwright.engines.graph.heaps.summaries import Summaries
from heapwright.engines.graph.heaps.values import Values
from heapwright.forms.expressions import FunctionAddress, Global
from heapwright.forms.grammars import (
    SKIP,
    Drawing,
    Grammar,
    Procedure,
    Term,
    as_long_as_possible,
    call,
    drawn,
    sequence,
    when,
)
from heapwright.forms.program import Program
from heapwright.result import GaveUp, Position


class Machine:
    def __init__(self, program: Program, library: Library, has_contract: bool) -> None:
        self.program = program
        self.library = library
        self.rule = library.rule
        self.values = Values(library, program.pointer_size)
        self.memory = Memory(library, program.pointer_size, has_contract or program.checks.cleanup)
        self.memory.minds_all_losses = program.checks.cleanup
        self.summaries = Summaries(library)
        self.faults: list[GaveUp] = []
        self.heads: dict[int, Position] = {}  #: the points that are heads of the program's loops
        self._has_contract = has_contract
        self._points: dict[Hashable, int] = {}
        self._bodies: list[tuple[str, Callable[[], Term]]] = []
        self._abstract = SKIP
        self._folds = library.precision.folds
        if self._folds:
            fold = library.family("fold", "out s", grow=partial(learn_patterns, self.summaries))
            join = library.family("join", grow=partial(learn_pairs, self.summaries))
            self._abstract = library.function("abstract", self.summaries.abstract(fold, join))
            library.function("concretise", self.summaries.concretise(), "v")

    def point(self, key: Hashable, name: str, body: Callable[[], Term]) -> int:
        """The number of the point that `key` stands for. `body` is called later, and once."""
        if key not in self._points:
            self._points[key] = len(self._bodies)
            self._bodies.append((name, body))
        return self._points[key]

    def name(self, point: int) -> str:
        return self._bodies[point][0]

    def go(self, point: int, is_head: bool = False) -> Term:
        sweep = self.memory.sweep()
        go = self.rule("go", "g Run; g -new:at-> k; k parin:0", point)
        tidy = [sweep, self._abstract, sweep] if is_head and self._folds else [sweep]
        return sequence(*tidy, self.memory.unite(), go)

    def concretise(self, value: str) -> Term:
        return call("concretise", value) if self._folds else SKIP

    def fault(self, cause: GaveUp) -> Term:
        self.faults.append(cause)
        return self.rule("fault", "g Run; g -new:fault-> k; k parin:0", len(self.faults) - 1)

    def grammar(self) -> Grammar:
        """Point 0 is the start."""
        blocks: list[Term] = []
        for number, (name, body) in enumerate(self._bodies):  # which grows meanwhile
            blocks.append(self.library.function(f"{name}_{number}", body()))
        leave = self.rule("leave", "g -del:at-> k; k parout:0", "out k")
        self.library.procedures["step"] = Procedure(
            sequence(leave, self._dispatch(blocks, 0)), is_recipe=True
        )
        self.rule("faulty", "g -fault-> k", role="forbidden")
        main = as_long_as_possible(call("step"))
        settings = {"algebraFamily": "big"}
        return Grammar(
            self.program.file, self.library.rules, self._start(), settings, self.library.procedures, main
        )

    def _dispatch(self, blocks: list[Term], first: int) -> Term:
        if len(blocks) == 1:
            return blocks[0]
        half = len(blocks) // 2
        before = self.rule("before", "a int: parin:0; b int: parin:1; ? a < b", "k", first + half)
        return when(before, self._dispatch(blocks[:half], first), self._dispatch(blocks[half:], first + half))

    def _start(self) -> Drawing:
        """A literal's text is not modelled, nor under a contract what a global holds."""
        taken = [each.name for each in self.values.statics.values() if isinstance(each, FunctionAddress)]
        if len({self.program.functions[name].position for name in taken}) < len(taken):
            raise NotModelled(
                "a function that is checked both with and without overflow has its address taken"
            )
        items = ["g Run root let:at=0; f root; g -top-> f"]
        for label, static in self.values.statics.items():
            marks = "literal let:size=0"
            if isinstance(static, Global):
                kind = "literal" if static.is_constant else ""
                if static.text is None and not self._has_contract:
                    kind = "zeroed constant" if static.is_constant else "zeroed"
                marks = f"{kind} let:size={static.content.size}"
            items.append(f"{label} root {marks}; g -{label}-> {label}")
        return drawn("; ".join(items))
