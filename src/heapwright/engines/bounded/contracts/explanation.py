"""Tells a counterexample under a contract: the input in words, and what the failing clause looked at."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.contracts.clauses import is_shape
from heapwright.engines.bounded.contracts.footprints import NO_CELLS, Footprints
from heapwright.engines.bounded.contracts.monitor import Monitor, content_of, fields_of, start_of
from heapwright.engines.bounded.contracts.terms import Moment, Names, Undefined
from heapwright.forms import logic
from heapwright.forms.types import POINTER, Field, Type
from heapwright.result import Finding, Step
from heapwright.semantics.counterexample import Confirmer, Counterexample
from heapwright.semantics.interpreter import Interpreter
from heapwright.semantics.memory import Pointer, State, key_of
from heapwright.semantics.narration import Narrator

_NOUNS = {"lseg": "list segment", "cycle": "ring", "dlist": "doubly linked list", "ptree": "tree"}
_NOUNS["dlseg"] = _NOUNS["dlist"]
_MOST_STEPS = 1 << 40


class Place(NamedTuple):
    """A cell of the input, or a global if it has a `name`."""

    block: int
    type: Type
    values: list[tuple[Field, object]]
    name: str = ""
    is_alive: bool = True


class Story(NamedTuple):
    counterexample: Counterexample
    clause: logic.Clause | None
    arguments: list[object]
    places: list[Place]
    kept: list[int]  #: after a leak, the cells of the input that do not lead to it
    result: object
    #: Each read of the last state that went into the verdict, as a pointer, a type and the value.
    evidence: list[tuple[Pointer, Type, object]]


class _Witnessed(Footprints):
    def __init__(self, machine: Interpreter, state: State, now: Moment, before: Moment | None) -> None:
        super().__init__(machine, state, now, before)
        self.evidence: list[tuple[Pointer, Type, object]] = []

    def read(self, names: Names, offset: int, type: Type, pointer: object) -> object:
        value = super().read(names, offset, type, pointer)
        if self.moment(names).blocks is None and isinstance(pointer, Pointer):
            self.evidence.append((Pointer(pointer.block, pointer.offset + offset), type, value))
        return value

    def nodes(self, names: Names, roots: list[object]) -> list[object]:
        cells = super().nodes(names, roots)
        for cell in (cell for cell in cells if isinstance(cell, Pointer)):
            origin = getattr(self.blocks(names)[cell.block].origin, "content", None)
            for field in fields_of(origin) if origin and self.moment(names).blocks is None else ():
                if (
                    field.type.kind == POINTER
                    and key_of(field.offset, field.type) in self.state.blocks[cell.block].cells
                ):
                    self.read(names, field.offset, field.type, Pointer(cell.block, 0))
        return cells


def explain(monitor: Monitor, confirmer: Confirmer, found: Counterexample) -> Story:
    judges: list[_Witnessed] = []

    def witnessed(machine: Interpreter, state: State, now: Moment, before: Moment | None) -> Footprints:
        judges.append(_Witnessed(machine, state, now, before))
        return judges[-1]

    monitor.violated, monitor.make_terms = None, witnessed
    narrator = confirmer.narrator(found.witness)
    fault = narrator.run(_MOST_STEPS, True)
    monitor.make_terms = Footprints
    clause, finding = monitor.violated, found.finding
    if clause is not None and clause is not monitor.termination:
        finding = finding._replace(position=clause.position, clause=clause.name)
    if not monitor.obligations.has_contract or not narrator.state.held:
        return Story(found._replace(finding=finding), clause, [], [], [], None, [])
    start = start_of(narrator.state)
    places = _places(monitor, narrator.state)
    arguments = [start.moment.registers[parameter.index] for parameter in monitor.function.parameters]
    finding = _told(finding, monitor, narrator, places, arguments)
    witness = found.witness._replace(inputs=found.witness.inputs[start.inputs :])
    terms = Footprints(narrator, narrator.state, Moment([]))
    reaches = {n: terms.nodes(terms.names, [Pointer(n, 0)]) for n in start.cells}
    kept = [
        n
        for n, cells in reaches.items()
        if fault and all(getattr(c, "block", -1) != fault.block for c in cells)
    ]
    last = judges[-1] if judges else None
    found = found._replace(finding=finding, witness=witness)
    return Story(found, clause, arguments, places, kept, last and last.result, last.evidence if last else [])


def _places(monitor: Monitor, state: State) -> list[Place]:
    start = start_of(state)
    blocks = start.moment.blocks or {}
    named = [(variable.index, variable.content, variable.name) for variable in monitor.obligations.changing]
    places = []
    for number, type, name in named + [(n, content_of(state, n), "") for n in start.cells]:
        block = blocks[number]
        values = [(field, block.cells.get(key_of(field.offset, field.type))) for field in fields_of(type)]
        places.append(
            Place(number, type, [pair for pair in values if pair[1] is not None], name, block.alive)
        )
    return places


def _told(
    finding: Finding, monitor: Monitor, narrator: Narrator, places: list[Place], arguments: list[object]
) -> Finding:
    function, start = monitor.function, start_of(narrator.state)
    shown = [narrator.show(value, p.type) for p, value in zip(function.parameters, arguments, strict=True)]
    lines = []
    for place in places:
        fields = ", ".join(
            f"{f.name}{': ' * bool(f.name)}{narrator.show(v, f.type)}" for f, v in place.values
        )
        content = "freed" if not place.is_alive else f"{{{fields}}}" if place.type.is_aggregate else fields
        lines.append(f"{narrator.name(place.block)} = {content}")
    lines.append(f"{function.name}({', '.join(shown)})")
    phrases = _shapes(monitor, narrator, places)
    phrases += [
        f"{parameter.name} = {text}"
        for parameter, text in zip(function.parameters, shown, strict=True)
        if parameter.name and (parameter.type.kind != POINTER or not phrases)
    ]
    if later := narrator.inputs[start.inputs :]:
        phrases.append(f"then the inputs {', '.join(map(str, later[:24]))}")
    phrases += [f"allocation {number} fails" for number, failed in enumerate(narrator.failures, 1) if failed]
    notes = [note for note in finding.notes if not note.startswith("smallest input")]
    notes += [narrator.named(f"smallest input: {'; '.join(phrases)}")] * bool(phrases)
    steps = tuple(Step(function.position, narrator.named(line)) for line in lines)
    return finding._replace(trace=steps + finding.trace, notes=tuple(notes))


def _shapes(monitor: Monitor, narrator: Narrator, places: list[Place]) -> list[str]:
    moment = start_of(narrator.state).moment
    terms = Footprints(narrator, narrator.state, moment, moment)
    values = {place.block: place.values for place in places}
    phrases = []
    for part in (
        part for clause in monitor.obligations.own.requires for part in logic.conjuncts(clause.term)
    ):
        if not is_shape(part) or isinstance(part, logic.Operation):
            continue
        try:
            if isinstance(part, logic.Shape):
                noun, cells = _NOUNS.get(part.name, part.name), terms.cells_of(part, terms.names, NO_CELLS)
            else:
                assert isinstance(part, logic.Apply)
                noun, cells = f"`{part.definition.name}`", sorted(terms.footprint(part, terms.names) or ())
        except Undefined:
            continue
        data: dict[str, list[str]] = {}
        for field, value in (pair for number, _ in cells or () for pair in values.get(number, ())):
            if field.type.kind != POINTER:
                data.setdefault(field.name, []).append(str(value))
        phrase = f"a {noun} of {len(cells)} node{'s' * (len(cells) > 1)}" if cells else f"an empty {noun}"
        details = " and ".join(f"{name} {', '.join(numbers)}" for name, numbers in list(data.items())[:3])
        phrases.append(f"{phrase}, with {details}" if details else phrase)
    return phrases
