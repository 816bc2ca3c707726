"""Forests as text and as pictures, with the program's own names for variables and fields."""

from __future__ import annotations

from heapwright.analysis.task import Task
from heapwright.budget import UNLIMITED
from heapwright.engines.forest.boxes import Cell, Component, Language, Transition, states_from
from heapwright.engines.forest.forests import Forest
from heapwright.engines.forest.machine import Machine
from heapwright.result import Edge, Invariant, Node, Picture, Position
from heapwright.semantics.memory import key_offset


def invariants(machine: Machine, forests: list[Forest]) -> tuple[Invariant, ...]:
    """One for each loop head, with the heaps that runs carry through it unfolded, having made no choice."""
    task, passed = machine.task, list[Forest]()
    machine.alphabet.selectors.allow(UNLIMITED, UNLIMITED)
    machine.passed = passed
    for start in [None, *forests]:
        machine.post(start)
    machine.passed = None
    found: dict[Position, dict[str, _Display]] = {}
    for forest in passed + forests:
        if not forest.control:
            continue
        flow, index, _ = forest.control[-1]
        if flow.is_head[index] and not flow.function.is_model:
            case = _Display(task, forest)
            found.setdefault(flow.code[index].position, {})[case.text()] = case
    return tuple(
        Invariant(position, tuple(cases), tuple(c.picture() for c in cases.values() if task.options.pictures))
        for position, cases in sorted(found.items())
    )


class _Display:
    """Cut-points are `c0`, `c1` and so on, states `q0`, ports `p0`, and the cells that a box hides `h0`."""

    def __init__(self, task: Task, forest: Forest) -> None:
        self.forest = forest
        states = states_from([tree.language for tree in forest.trees])
        self.states = {state: f"q{number}" for number, state in enumerate(dict.fromkeys(states))}
        self.variables: list[tuple[str, object]] = [
            (repr(variable), (variable.index, 0))
            for variable in task.program.globals
            if variable.text is None
        ]
        start = 0
        for flow, _, allocas in forest.control:
            registers = flow.function.registers
            slots = zip(registers, forest.slots[start:], strict=False)
            self.variables += [
                (repr(register), slot) for register, slot in slots if register.name and slot is not None
            ]
            start += len(registers) + allocas

    def text(self) -> str:
        values = [
            f"{name} = {_moved(f'c{slot[0]}', slot[1]) if isinstance(slot, tuple) else slot}"
            for name, slot in self.variables
        ]
        trees = [self._tree(tree) for tree in self.forest.trees]
        heap = " * ".join([*trees, *(f"freed(c{name})" for name, _ in self.forest.ended)]) or "emp"
        rules = [
            f"{name}({', '.join(f'p{port}' for port in range(len(state.signature.roles)))}) := "
            + " | ".join(self._alternatives(state))
            for state, name in self.states.items()
        ]
        return ", ".join([*values, heap]) + (f" where {'; '.join(rules)}" if rules else "")

    def picture(self) -> Picture:
        nodes = [Node(f"c{name}", f"c{name}", "freed") for name, _ in self.forest.ended]
        edges: list[Edge] = []
        owners = {name: f"c{tree.names[0]}" for tree in self.forest.trees for name in tree.exports()}
        for tree in self.forest.trees:
            top = owners[tree.names[0]]
            kind = "summary" if any(way.children for way in tree.language.transitions) else "cell"
            nodes.append(Node(top, self._tree(tree), kind, tuple(self._alternatives(tree.language))))
            imports = [(port, name) for port, name in enumerate(tree.names) if tree.roles[port] > 0]
            edges += [Edge(top, owners.get(name, f"c{name}"), f"p{port}") for port, name in imports]
        for number, (name, slot) in enumerate(self.variables):
            nodes.append(
                Node(f"v{number}", name if isinstance(slot, tuple) else f"{name} = {slot}", "variable")
            )
            if isinstance(slot, tuple):
                edges.append(Edge(f"v{number}", owners.get(slot[0], f"c{slot[0]}")))
        return Picture(tuple(nodes), tuple(edges))

    def _tree(self, tree: Component) -> str:
        return f"{self.states[tree.language]}({', '.join(f'c{name}' for name in tree.names)})"

    def _alternatives(self, state: Language) -> list[str]:
        return [self._transition(transition) for transition in state.transitions]

    def _transition(self, transition: Transition) -> str:
        box = transition.rule.box
        names = [f"p{name}" if name < box.ports else f"h{name - box.ports}" for name in range(box.size)]
        values = {key: "any" if constant is None else str(constant) for key, constant in box.cell.constants}
        for (key, offset), target in zip(box.cell.links, box.targets, strict=True):
            values[key] = _moved(names[target], offset)
        fields = ", ".join(f"{_field(box.cell, key)}: {values[key]}" for key in sorted(values) if key >= 0)
        fields += (", " if fields else "") + "else 0" if box.cell.layout.fill == 0 else ""
        below = [
            f"{self.states[tree.language]}({', '.join(names[name] for name in tree.names)})"
            for tree in transition.subtrees()
        ]
        return " ".join([f"{{{fields}}}", *below])


def _moved(name: str, offset: int) -> str:
    return f"{name}{offset:+}" if offset else name


def _field(cell: Cell, key: int) -> str:
    type, offset = cell.layout.type, key_offset(key)
    return next(
        (field.name for field in (type.scalars() if type else []) if field.offset == offset), f"+{offset}"
    )
