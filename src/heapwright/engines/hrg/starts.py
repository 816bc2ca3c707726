"""The start configurations of a contract: one for each way in which its shapes can be empty, and begin."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import product
from operator import le

from heapwright.analysis.stops import NotModelled
from heapwright.contracts.patterns import CONSTANT, REVERSED, Feature, pattern_test
from heapwright.engines.hrg.features import Judge
from heapwright.engines.hrg.grammar import CHILD, NULL, Nonterminal, Part, Rule
from heapwright.engines.hrg.labelling import FAMILY, ORIGIN, WAS_ROOT
from heapwright.engines.hrg.palette import ANY, Colour, Data, Link, Pattern
from heapwright.engines.hrg.reading import Reader
from heapwright.engines.hrg.rewriting import HYPEREDGE, Hyperedge, new_node, node_of
from heapwright.engines.hrg.specialisation import Choice, Specialiser, tentacles
from heapwright.forms import obligation as form
from heapwright.forms.commands import HEAP, STATIC
from heapwright.forms.obligation import PARAMETER, Entry, Obligation, Path, evaluate
from heapwright.forms.program import Function
from heapwright.forms.separation import NIL, Instance, SymbolicHeap
from heapwright.numeric.linear import Linear
from heapwright.numeric.orders import ANY_ORDER, EQUAL, GREATER, LESS
from heapwright.semantics.memory import UNWRITTEN, Block, Pointer, State, key_of
from heapwright.temporal.formulas import Formula, atoms


class Starter:
    def __init__(self, obligation: Obligation, specialiser: Specialiser, reader: Reader) -> None:
        self._obligation = obligation
        self._shapes = obligation.requires.shapes
        self._specialiser = specialiser
        self._reader = reader
        self._machine = reader.machine
        self._terms = {root: str(root) for shape in self._shapes for root in shape.roots} | {form.NULL: NIL}

    def starts(self, function: Function) -> list[State]:
        if any(shape.kind == "graph" for shape in self._shapes):
            raise NotModelled("no hyperedge replacement grammar derives every `\\graph`")
        blank = self._machine.boot(function)
        blank.frames, blank.held = blank.frames[:1], (0,)
        for block in blank.blocks.values():
            block.fill = UNWRITTEN if block.storage == STATIC else block.fill
        instances = [
            Instance(s.predicate, tuple(self._terms[root] for root in s.roots)) for s in self._shapes
        ]
        states: list[State] = []
        for choice in self._specialiser.choices(SymbolicHeap(instances=tuple(instances))):
            for state, values in self._nodes(blank, choice):
                cases = self._machine.cases(
                    self._with_shapes(state, choice, values), partial(self._open, values)
                )
                states += [self._placed(case, values) for case, _ in cases]
        for fact in self._obligation.requires.facts:
            cases_of = partial(self._machine.cases, question=partial(self._holds, fact))
            states = [case for state in states for case, truth in cases_of(state) if truth is not False]
        return states

    def _holds(self, fact: Formula, state: State) -> bool | None:
        return evaluate(fact, partial(self._reader.decide, state))

    def _nodes(self, blank: State, choice: Choice) -> Iterator[tuple[State, dict[str, object]]]:
        """With a value for each term. The end of a lone `lseg` is known to be none of the heap's cells."""
        is_outside = [shape.kind for shape in self._shapes] == ["lseg"] and self._shapes[0].roots[
            1
        ] != form.NULL
        for is_null in (False, True) if is_outside else (False,):
            state = blank.copy()
            values: dict[str, object] = {NIL: 0}
            for term in dict.fromkeys(choice.same.values()):
                if term in choice.owned:
                    values[term] = new_node(state)
                    self._machine.labeller.give_keys(state, node_of(values[term]))
                elif term != NIL and is_outside:
                    values[term] = 0 if is_null else Pointer(state.add(Block(0, HEAP)), 0)
                    if not is_null:
                        state.end(node_of(values[term]))
                elif term != NIL:
                    values[term] = self._machine.fresh(state, self._machine.size_type)
            yield state, {term: values[other] for term, other in choice.same.items()}

    def _with_shapes(self, state: State, choice: Choice, values: dict[str, object]) -> State:
        for index, (base, (name, terms)) in enumerate(zip(choice.bases, choice.heap.instances, strict=True)):
            if base.owned:
                label = self._specialiser.nonterminals[name, base]
                ends = [values[term] for term in tentacles(base, terms)]
                colour, patterns = _Painter(self._obligation, index, self._reader).patterns(label, ends)
                state.writable(node_of(ends[0])).cells[HYPEREDGE] = Hyperedge(label, ends, colour, patterns)
        return state

    def _open(self, values: dict[str, object], state: State) -> None:
        for shape in self._shapes:
            self._machine.concretise(state, values[self._terms[shape.roots[0]]])

    def _placed(self, state: State, values: dict[str, object]) -> State:
        """Puts each root where its path says."""
        tests = [
            pattern_test(u, self._obligation)
            for goal in self._obligation.goals
            for u in goal.claim.universals
        ]
        features = [feature for test in tests if test for feature in atoms(test)]
        is_reversed = any(isinstance(feature, Feature) and feature.kind == REVERSED for feature in features)
        for shape in self._shapes:
            root = values[self._terms[shape.roots[0]]]
            if isinstance(root, Pointer) and is_reversed and shape.kind in ("list", "tree"):
                state.writable(root.block).cells[WAS_ROOT] = 1
        for path in sorted(self._terms, key=lambda path: len(path.hops)):
            if path.hops:
                self._store(state, path, values[self._terms[path]])
            elif path.base == PARAMETER:
                state.frames[0].registers[path.number] = values[self._terms[path]]
            elif path != form.NULL:
                raise NotModelled("the root of a shape is neither a parameter nor a field")
        return state

    def _store(self, state: State, path: Path, value: object) -> None:
        hop = path.hops[-1]
        holders = self._machine.cases(state, lambda case: self._reader.value(case, path.holder()))
        holder = holders[0][1] if len(holders) == 1 else None
        block = state.blocks.get(node_of(holder))
        if (
            block is None
            or block.fill != UNWRITTEN
            or not block.alive
            or block.overlapping(hop.offset, hop.type.size)
        ):
            raise NotModelled("the root of a shape is a field that no `\\cell` or `\\valid` leaves open")
        state.writable(node_of(holder)).put(key_of(hop.offset, hop.type), value)


class _Painter:
    """The patterns of one shape's cells at entry. Each field gets what the universals allow it alone."""

    def __init__(self, obligation: Obligation, index: int, reader: Reader) -> None:
        self._labeller = reader.machine.labeller
        self._palette = self._labeller.palette
        self._index = index
        self._has_numbers = False  #: a tentacle may be a number other than NULL
        self._tests: dict[int, list[tuple[Judge, Formula]]] = {}
        self._data: dict[int, Data] = {}
        for universal in obligation.requires.universals:
            test, owner = pattern_test(universal, obligation), universal.owner
            is_only_type = all(type is owner or type.size != owner.size for type in obligation.types.values())
            if (
                test
                and is_only_type
                and isinstance(universal.nodes, Entry)
                and index in universal.nodes.shapes
            ):
                self._tests.setdefault(owner.size, []).append((Judge(self._labeller, owner), test))

    def patterns(self, label: Nonterminal, ends: list[object]) -> tuple[int, int]:
        """With the colour of the root."""
        self._has_numbers = any(isinstance(value, Linear) for value in ends)
        labels, patterns = [label], 0
        for each in labels:
            for rule in each.rules:
                labels += {
                    p.nonterminal: 0 for p in rule.parts if p.nonterminal and p.nonterminal not in labels
                }
                for part in rule.cells:
                    for pattern in self._of_cell(rule, part):
                        patterns |= self._palette.bit(pattern) if self._is_allowed(pattern) else 0
        return self._root_colour(label), patterns

    def _is_allowed(self, pattern: Pattern) -> bool:
        tests = self._tests.get(self._palette.colours[pattern.colour].size, [])
        return all(judge.passes(test, pattern) is not False for judge, test in tests)

    def _root_colour(self, label: Nonterminal) -> int:
        firsts = [rule.parts[0] for rule in label.rules]
        colours = {ANY if part.nonterminal else self._colour(part) for part in firsts}
        return colours.pop() if len(colours) == 1 else ANY

    def _colour(self, part: Part) -> int:
        size = part.size
        if size not in self._data:
            keys = {
                judge.keys[feature.offset]
                for judge, test in self._tests.get(size, [])
                for feature in atoms(test)
                if isinstance(feature, Feature) and feature.kind == CONSTANT and feature.offset in judge.keys
            }
            data = [(key, self._datum(size, key)) for key in sorted(keys - self._labeller.selectors)]
            self._data[size] = tuple(pair for pair in data if pair[1] is not None)
        ghosts = ((FAMILY, part.family), (ORIGIN, self._index))
        return self._palette.colour(Colour(size, UNWRITTEN, ghosts + self._data[size]))

    def _datum(self, size: int, key: int) -> object:
        regions = self._labeller.regions
        possible = [1 << n for n in range(2 * len(regions.constants) + 1) if le(*regions.hull(1 << n))]
        colours = [self._palette.colour(Colour(size, UNWRITTEN, ((key, (mask,)),))) for mask in possible]
        allowed = [m for m, c in zip(possible, colours, strict=True) if self._is_allowed(Pattern(c, (), ()))]
        if len(allowed) in (0, len(possible)):
            return None
        low, high = regions.hull(sum(allowed))
        return low if low == high else (sum(allowed),)

    def _of_cell(self, rule: Rule, part: Part) -> Iterator[Pattern]:
        outside = ("address", "null", "number") if self._has_numbers else ("address", "null")
        ways = [
            ("null",) if t == NULL else ("address",) if t in rule.owned else outside for t in part.targets
        ]
        for kinds in product(*ways):
            links = [self._link(rule, part, index) for index, kind in enumerate(kinds) if kind == "address"]
            nulls = [key for key, kind in zip(part.keys, kinds, strict=True) if kind == "null"]
            was_null = sum(map(self._labeller.old_bit, nulls))
            yield Pattern(self._colour(part), tuple(links), tuple((key, 0) for key in nulls), was_null)

    def _link(self, rule: Rule, part: Part, index: int) -> Link:
        key, colour = part.keys[index], self._colour(part)
        below = [p.nonterminal for p in rule.parts if p.nonterminal and p.anchor == part.targets[index]]
        target = self._root_colour(below[0]) if part.roles[index] == CHILD else ANY
        unordered = [ANY_ORDER] * len(self._labeller.orders)

        def allows(position: int, order: int) -> bool:
            orders = (*unordered[:position], order, *unordered[position + 1 :])
            return self._is_allowed(Pattern(colour, (Link(key, orders=orders),), ()))

        orders = [sum(o for o in (LESS, EQUAL, GREATER) if allows(n, o)) for n in range(len(unordered))]
        return Link(
            key, target, False, tuple(mask or ANY_ORDER for mask in orders), self._labeller.old_bit(key)
        )
