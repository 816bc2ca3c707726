# compiled: graphs
"""The steps of a search plan. Each binds or tests some slots, and runs the next step on every success."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from heapwright.budget import Budget
from heapwright.graphs.graph import (
    FIRST_VALUE,
    LABEL_STEP,
    SOURCE_STEP,
    Graph,
    Symbols,
    contains,
    edge,
    label_of,
    nodes,
    seek,
    source_of,
    target_of,
)
from heapwright.graphs.patterns import Guard, Regex


class Slot:
    """Holds the image of one variable during a search."""

    def __init__(self, value: int = 0) -> None:
        self.value = value


class Use:
    """A step's use of a slot: it tests the slot if an earlier step bound it, and else binds it."""

    def __init__(self, slot: Slot, is_bound: bool) -> None:
        self.slot = slot
        self.is_bound = is_bound

    def takes(self, value: int) -> bool:
        if self.is_bound:
            return self.slot.value == value
        self.slot.value = value
        return True


class Meter:
    """Charges a budget for searching, in batches, because one try costs less than reading the clock."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.tries = 0

    def tick(self) -> None:
        self.tries += 1
        if self.tries == 1000:
            self.tries = 0
            self.budget.spend(10)


class Step:
    """The end of a plan, which stops at the first match. `run` says whether the search is to stop."""

    def __init__(self) -> None:
        self.next: Step = self

    def run(self, graph: Graph) -> bool:
        return True


class Collect(Step):
    def __init__(self, slots: list[Slot]) -> None:
        super().__init__()
        self.slots = slots
        self.found: dict[tuple[int, ...], None] = {}

    def run(self, graph: Graph) -> bool:
        self.found[tuple([slot.value for slot in self.slots])] = None
        return False


class Test(Step):
    """Goes on, once, if the inner plan has a match or if it has none, as `expected` says."""

    def __init__(self, inner: Step, expected: bool) -> None:
        super().__init__()
        self.inner = inner
        self.expected = expected

    def run(self, graph: Graph) -> bool:
        return self.inner.run(graph) == self.expected and self.next.run(graph)


class Tally(Step):
    """Counts the inner plan's matches, or applies a function to the values of their first slot."""

    def __init__(
        self,
        inner: Step,
        collect: Collect,
        function: Callable[..., Hashable] | None,
        result: Use,
        symbols: Symbols,
    ) -> None:
        super().__init__()
        self.inner = inner
        self.collect = collect
        self.function = function
        self.result = result
        self.symbols = symbols

    def run(self, graph: Graph) -> bool:
        self.collect.found = {}
        self.inner.run(graph)
        datum: Hashable = len(self.collect.found)
        if self.function is not None:
            datum = self.function(*[self.symbols.datum(match[0]) for match in self.collect.found])
        return datum is not None and self.result.takes(self.symbols.value(datum)) and self.next.run(graph)


class Follow(Step):
    def __init__(self, source: Use, label: Slot, target: Use, meter: Meter) -> None:
        super().__init__()
        self.source = source
        self.label = label
        self.target = target
        self.meter = meter

    def run(self, graph: Graph) -> bool:
        self.meter.tick()
        source, target = self.source, self.target
        if source.is_bound and source.slot.value >= FIRST_VALUE:
            return False
        first = edge(self.label.value, source.slot.value if source.is_bound else 0, 0)
        if source.is_bound and target.is_bound:
            return contains(graph, first + target.slot.value) and self.next.run(graph)
        end = first + (SOURCE_STEP if source.is_bound else LABEL_STEP)
        for index in range(seek(graph, first), len(graph)):
            each = graph[index]
            if each >= end:
                break
            if source.takes(source_of(each)) and target.takes(target_of(each)) and self.next.run(graph):
                return True
        return False


class Labels:
    """The numbers of the labels that a guard admits. It keeps up with labels that are added later."""

    def __init__(self, guard: Guard, symbols: Symbols) -> None:
        self.guard = guard
        self.symbols = symbols
        self.verdicts: list[bool] = []
        self.listed = [] if guard.excludes else [symbols.label(label) for label in guard.labels]

    def admits(self, label: int) -> bool:
        while len(self.verdicts) <= label:
            self.verdicts.append(self.guard.admits(self.symbols.labels[len(self.verdicts)]))
        return self.verdicts[label]


class Scan(Step):
    """Tries every edge whose label a guard admits."""

    def __init__(self, source: Use, label: Use, target: Use, labels: Labels, meter: Meter) -> None:
        super().__init__()
        self.source = source
        self.label = label
        self.target = target
        self.labels = labels
        self.meter = meter

    def run(self, graph: Graph) -> bool:
        self.meter.tick()
        for each in graph:
            if self.source.takes(source_of(each)) and self.target.takes(target_of(each)):
                label = label_of(each)
                if self.labels.admits(label) and self.label.takes(label) and self.next.run(graph):
                    return True
        return False


class Walk:
    """A path expression, ready to be followed in one direction."""

    def __init__(self, path: Regex, backwards: bool, slots: Callable[[str], Slot], symbols: Symbols) -> None:
        self.operator = path.operator
        self.backwards = backwards != (path.operator == "-")
        self.parts = [Walk(part, self.backwards, slots, symbols) for part in path.operands]
        if backwards:
            self.parts.reverse()
        self.labels = Labels(path.guard, symbols) if path.guard else None
        self.has_variable = bool(path.variables())
        self.label = slots(path.variable) if path.variable else None

    def ends(self, graph: Graph, starts: set[int]) -> set[int]:
        if not starts:
            return starts
        if self.labels is not None:
            return self._step(graph, starts, self.labels)
        if self.operator == "|":
            return {end for part in self.parts for end in part.ends(graph, starts)}
        if self.operator == "*" or self.operator == "+":
            found = set(starts) if self.operator == "*" else set()
            while starts:
                starts = self.parts[0].ends(graph, starts) - found
                found |= starts
            return found
        for part in self.parts:
            starts = part.ends(graph, starts)
        return starts

    def _step(self, graph: Graph, starts: set[int], labels: Labels) -> set[int]:
        found: set[int] = set()
        low, high = 0, len(graph)
        if len(labels.listed) == 1:
            first = edge(labels.listed[0], 0, 0)
            low, high = seek(graph, first), seek(graph, first + LABEL_STEP)
        for index in range(low, high):
            each = graph[index]
            label, source, target = label_of(each), source_of(each), target_of(each)
            is_allowed = labels.admits(label) and (self.label is None or self.label.value == label)
            if is_allowed and (target if self.backwards else source) in starts:
                found.add(source if self.backwards else target)
        return found


class Travel(Step):
    def __init__(self, start: Slot, walk: Walk, end: Use, meter: Meter) -> None:
        super().__init__()
        self.start = start
        self.walk = walk
        self.end = end
        self.meter = meter
        # A quantifier often asks the same question for each of its matches.
        self.asked: tuple[Graph, int] = ((), -1)
        self.ends: set[int] = set()

    def run(self, graph: Graph) -> bool:
        self.meter.tick()
        if self.asked[0] is not graph or self.asked[1] != self.start.value or self.walk.has_variable:
            self.asked = (graph, self.start.value)
            self.ends = self.walk.ends(graph, {self.start.value})
        if self.end.is_bound:
            return self.end.slot.value in self.ends and self.next.run(graph)
        return any(self.end.takes(end) and self.next.run(graph) for end in sorted(self.ends))


class Copy(Step):
    def __init__(self, known: Slot, other: Use) -> None:
        super().__init__()
        self.known = known
        self.other = other

    def run(self, graph: Graph) -> bool:
        return self.other.takes(self.known.value) and self.next.run(graph)


class Distinguish(Step):
    def __init__(self, one: Slot, other: Slot) -> None:
        super().__init__()
        self.one = one
        self.other = other

    def run(self, graph: Graph) -> bool:
        return self.one.value != self.other.value and self.next.run(graph)


class Choose(Step):
    """Tests a sort, or tries every node."""

    def __init__(self, use: Use, sort: type | None, symbols: Symbols, meter: Meter) -> None:
        super().__init__()
        self.use = use
        self.sort = sort
        self.symbols = symbols
        self.meter = meter

    def run(self, graph: Graph) -> bool:
        if self.use.is_bound:
            return self._fits(self.use.slot.value) and self.next.run(graph)
        self.meter.tick()
        return any(self.use.takes(image) and self.next.run(graph) for image in nodes(graph))

    def _fits(self, image: int) -> bool:
        if self.sort is None or image < FIRST_VALUE:
            return self.sort is None and image < FIRST_VALUE
        return self.sort is object or type(self.symbols.datum(image)) is self.sort


class Evaluate(Step):
    def __init__(
        self, function: Callable[..., Hashable], arguments: list[Slot], result: Use, symbols: Symbols
    ) -> None:
        super().__init__()
        self.function = function
        self.arguments = arguments
        self.result = result
        self.symbols = symbols

    def run(self, graph: Graph) -> bool:
        datum = self.function(*[self.symbols.datum(slot.value) for slot in self.arguments])
        return datum is not None and self.result.takes(self.symbols.value(datum)) and self.next.run(graph)
