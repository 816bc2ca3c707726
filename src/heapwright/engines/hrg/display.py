"""Hypergraphs, invariants, the grammar and the state space, as text and as pictures."""

from __future__ import annotations

from heapwright.engines.hrg.analysis import Analysis
from heapwright.engines.hrg.derivation import structs_of
from heapwright.engines.hrg.reachability import Reach, roots_of
from heapwright.engines.hrg.rewriting import FOLDED, Hyperedge, hyperedge_at
from heapwright.numeric.linear import Linear
from heapwright.numeric.orders import ANY_ORDER, order_of
from heapwright.result import Edge, Invariant, Node, Picture, Position, Result
from heapwright.semantics.memory import LITERAL, Block, Pointer, State, key_offset

_MOST_PICTURES = 12
_SIGNS = ("", "<", "==", "<=", ">", "!=", ">=")


class Display:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._program = analysis.task.program
        self._labeller = analysis.machine.labeller
        obligation = analysis.task.obligation
        types = [*structs_of(self._program), *(obligation.types.values() if obligation else ())]
        self._fields = {(type.size, field.offset): field.name for type in types for field in type.scalars()}

    def added_to(self, result: Result) -> Result:
        analysis, options = self._analysis, self._analysis.task.options
        states = [configuration.instance() or configuration.state for configuration in analysis.states]
        if options.show_invariants or options.pictures:
            result = result._replace(invariants=self._invariants(states, options.pictures))
        if options.show_proof:
            result = result._replace(notes=(*result.notes, *self._rules()))
        return result._replace(space=self._space(states, analysis.initial())) if options.output else result

    def _rules(self) -> list[str]:
        grammar = self._analysis.grammar
        forward = [rule for nonterminal in grammar.nonterminals for rule in nonterminal.rules]
        return [
            grammar.rule_text(rule)
            + ("" if rule in forward else "  (abstraction only)")
            + ("" if rule in grammar.backward else "  (concretisation only)")
            for rule in dict.fromkeys(forward + grammar.backward)
        ]

    def _invariants(self, states: list[State], with_pictures: bool) -> tuple[Invariant, ...]:
        cases: dict[Position, dict[str, State]] = {}
        for state in states:
            frame = state.frames[-1]
            if frame.flow.is_head[frame.index] and not frame.flow.function.is_model:
                cases.setdefault(_position(state), {})[self.text(state)] = state
        count = _MOST_PICTURES if with_pictures else 0
        return tuple(
            Invariant(position, tuple(known), tuple(map(self.picture, list(known.values())[:count])))
            for position, known in sorted(cases.items())
        )

    def _space(self, states: list[State], starts: list[int]) -> Picture:
        analysis = self._analysis
        nodes = [
            Node(f"s{index}", f"s{index}: line {_position(state).line}", "state", tuple(self.parts(state)))
            for index, state in enumerate(states)
        ]
        edges = [Edge("start", f"s{index}") for index in dict.fromkeys(starts)]
        edges += [Edge(f"s{n}", f"s{m}") for n, m in analysis.edges()]
        edges += [Edge(f"s{index}", "end") for index in sorted(analysis.final)]
        return Picture(
            (Node("start", "start", "variable"), *nodes, Node("end", "end", "variable")), tuple(edges)
        )

    # One hypergraph

    def _names(self, state: State) -> dict[int, str]:
        count = len(self._program.globals)
        names = {index: f"&{variable.name}" for index, variable in enumerate(self._program.globals)}
        for frame in state.frames:
            for register, value in zip(frame.flow.function.registers, frame.registers, strict=True):
                if register.in_memory and isinstance(value, Pointer):
                    names[value.block] = f"&{register.name}"
        nodes = Reach(state, roots_of(state, count, [-1] * len(state.frames))).nodes
        return names | {
            node: f"n{n + 1}" for n, node in enumerate(node for node in nodes if node not in names)
        }

    def _variables(self, state: State) -> list[tuple[str, object]]:
        contract, registers = self._analysis.contract, self._analysis.task.function.registers
        found = [
            (f"\\old({registers[path.number].name})", state.held[place])
            for path, place in (contract.reader.places.items() if contract else ())
            if not path.hops
        ]
        for frame in state.frames:
            pairs = zip(frame.flow.function.registers, frame.registers, strict=True)
            found += [(repr(register), value) for register, value in pairs if not register.in_memory]
        return [pair for pair in found if pair[1] is not None]

    def _field(self, size: object, key: int) -> str:
        return self._fields.get(
            (size if isinstance(size, int) else 0, key_offset(key)), f"+{key_offset(key)}"
        )

    def _contents(self, block: Block) -> list[tuple[str, object]]:
        return [(self._field(block.size, key), block.cells[key]) for key in sorted(block.cells) if key >= 0]

    def _value(self, state: State, names: dict[int, str], value: object) -> str:
        if isinstance(value, Pointer):
            return names[value.block] + (f"{value.offset:+}" if value.offset else "")
        if isinstance(value, Linear):
            value = (self._labeller.regions.of(state.numbers, state.numbers.resolve(value)),)
        if isinstance(value, tuple):
            return self._labeller.regions.text(value[0])
        return "?" if value is None else str(value)

    def _summary(self, state: State, edge: Hyperedge) -> str:
        """The data that its cells may have, and the order of their keys."""
        palette, facts = self._labeller.palette, []
        for colour in map(palette.colours.__getitem__, palette.colours_in(edge.patterns)):
            data = [
                f"{self._field(colour.size, k)}: {self._value(state, {}, v)}"
                for k, v in colour.data
                if k >= 0
            ]
            facts.append(", ".join(data) or "?")
        facts = [" | ".join(dict.fromkeys(facts))] if set(facts) != {"?"} else []
        for index, (selector, key) in enumerate(self._labeller.orders):
            orders, size = 0, 0
            for pattern in palette.members(edge.patterns):
                for link in (link for link in pattern.links if link.key == selector):
                    orders, size = orders | link.orders[index], palette.colours[pattern.colour].size
            facts += [self._order(size, selector, key, orders)] if 0 < orders < ANY_ORDER else []
        return "; ".join(facts)

    def _order(self, size: object, selector: int, key: int, orders: int) -> str:
        name = self._field(size, key)
        return f"{name} {_SIGNS[orders]} {self._field(size, selector)}->{name}"

    def _cell(self, state: State, names: dict[int, str], block: Block) -> list[str]:
        facts = [f"{name}: {self._value(state, names, value)}" for name, value in self._contents(block)]
        for selector, key in self._labeller.orders:
            target = block.cells.get(selector)
            if isinstance(target, Pointer) and not target.offset:
                orders = order_of(
                    state.numbers, block.cells.get(key), state.blocks[target.block].cells.get(key)
                )
                facts += [self._order(block.size, selector, key, orders)] if 0 < orders < ANY_ORDER else []
        return [fact for fact in facts if not fact.endswith("?")]

    def parts(self, state: State) -> list[str]:
        names = self._names(state)
        parts = [f"{name} = {self._value(state, names, value)}" for name, value in self._variables(state)]
        for node, name in names.items():
            block = state.blocks[node]
            if edge := hyperedge_at(block):
                tentacles = ", ".join(self._value(state, names, value) for value in edge.tentacles)
                summary = self._summary(state, edge)
                parts.append(f"{edge.label.name}({tentacles})" + (f" [{summary}]" if summary else ""))
            elif not block.alive:
                parts.append(f"{name} freed")
            elif block.fill != FOLDED and block.storage != LITERAL:
                parts.append(f"{name}{{{', '.join(self._cell(state, names, block))}}}")
        return parts

    def text(self, state: State) -> str:
        return ", ".join(self.parts(state)) or "the empty heap"

    def picture(self, state: State) -> Picture:
        """A hyperedge is a node of its own, with an edge for each tentacle."""
        names = self._names(state)
        nodes: list[Node] = []
        edges: list[Edge] = []

        def add(node: Node, contents: list[tuple[str, object]]) -> None:
            lines = [
                f"{name}: {self._value(state, names, v)}"
                for name, v in contents
                if not isinstance(v, Pointer)
            ]
            nodes.append(node._replace(lines=(*node.lines, *(line.removeprefix(": ") for line in lines))))
            edges.extend(Edge(node.id, f"n{v.block}", name) for name, v in contents if isinstance(v, Pointer))

        for index, (name, value) in enumerate(self._variables(state)):
            add(Node(f"v{index}", name, "variable"), [("", value)])
        for number, name in names.items():
            block = state.blocks[number]
            is_shown = block.fill != FOLDED and block.storage != LITERAL
            add(
                Node(f"n{number}", name, "cell" if block.alive else "freed"),
                self._contents(block) if is_shown else [],
            )
            if edge := hyperedge_at(block):
                lines = tuple(filter(None, [self._summary(state, edge)]))
                tentacles = [(str(index + 1), value) for index, value in enumerate(edge.tentacles)]
                add(Node(f"e{number}", edge.label.name, "summary", lines), tentacles)
        return Picture(tuple(nodes), tuple(edges))


def _position(state: State) -> Position:
    return state.frames[-1].flow.code[state.frames[-1].index].position
