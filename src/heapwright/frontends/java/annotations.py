"""Sorts annotation comments into contracts, those inside each method, and the rest."""

from __future__ import annotations

import re
from itertools import combinations

from heapwright.forms.commands import Annotation
from heapwright.forms.expressions import Global, Register
from heapwright.frontends.comments import is_contract
from heapwright.frontends.java.declarations import Class, Method
from heapwright.frontends.java.linker import Linker
from heapwright.frontends.java.statements import StatementLowering
from heapwright.frontends.java.unit import Unit
from heapwright.frontends.java.values import Value
from heapwright.result import GaveUp, Rejected

_INDEXING = re.compile(r"(?<=[\w)\]])\[(?!\s*\])")
_SHAPE = re.compile(r"\\(?:list|lseg|cycle|dlist|dlseg|tree|ptree|graph|length|nodes|cell)\b|\btemporal\b")


class Annotations:
    def __init__(self, linker: Linker) -> None:
        self.contracts: dict[Method, list[Annotation]] = {}
        self.of_clients: dict[Method, list[Annotation]] = {}  #: those that have only `requires client`
        self.inner: dict[Method, list[Annotation]] = {}
        self.outer: list[tuple[Annotation, Unit]] = []
        self._linker = linker
        units = linker.types.loader.units.values()
        notes = [note for unit in units for note in (*unit.annotations, *unit.client_clauses)]
        self._words = {word: note for note in notes for word in re.findall(r"\w+", note.text)}
        linker.annotated.update(self._words)
        for unit in units:
            if unit.annotations or unit.client_clauses:
                self._sort(unit)
        for_clients = {note.position for unit in units for note in unit.client_clauses}
        for method, contract in list(self.contracts.items()):
            if all(note.position in for_clients for note in contract):
                self.of_clients[method] = self.contracts.pop(method)

    def _sort(self, unit: Unit) -> None:
        """Walks the annotations and the methods together, in the order of the text."""
        methods = (m for node in unit.classes for m in self._linker.types.loader.by_node[node].methods)
        starts = {m: unit.at(m.body or m.node.children[-1])[1:3] for m in methods if m.node}
        coming = sorted(starts, key=starts.__getitem__, reverse=True)
        around: list[Method] = []
        for note in sorted([*unit.annotations, *unit.client_clauses], key=lambda note: note.position):
            here = note.position[1:3]
            while coming and starts[coming[-1]] < here:
                around.append(coming.pop())
            while around and not (around[-1].body and here < unit.end_of(around[-1].body)[1:3]):
                around.pop()
            note = Annotation(_INDEXING.sub(".elements[", note.text), note.position, {})
            self._place(note, unit, coming[-1] if coming else None, around)

    def _place(self, note: Annotation, unit: Unit, following: Method | None, around: list[Method]) -> None:
        if is_contract(note) and following is not None:
            self.contracts.setdefault(following, []).append(note)
        elif around:
            self.inner.setdefault(around[-1], []).append(note)
        elif is_contract(note):
            raise Rejected(note.position, "no method follows this contract")
        else:
            self.outer.append((note, unit))

    def contract(self, method: Method, lowering: StatementLowering) -> list[Annotation]:
        """What is written, after what Java's types promise of the parameters."""
        written = self.contracts.get(method, [])
        said = " ".join(note.text for note in written)
        names = [name for note, _ in self.outer for name in re.findall(r"\bshape\s+(\w+)", note.text)]
        has_shape = bool(_SHAPE.search(said)) or any(re.search(rf"\b{name}\s*\(", said) for name in names)
        facts = (
            []
            if has_shape
            else _type_facts(lowering.scopes[0]) + self._constant_facts(lowering.scopes[0], said)
        )
        if lowering.this is not None and not re.search(
            r"\w\s*\(\s*this\s*[,)]", said.partition("ensures")[0]
        ):
            facts.insert(0, "\\valid(this)")
        implied = [
            Annotation(f"requires {fact};", note.position, {}) for note in written[:1] for fact in facts
        ]
        return [Annotation(note.text, note.position, lowering.visible()) for note in (*implied, *written)]

    def client_contract(self, method: Method, lowering: StatementLowering) -> list[Annotation]:
        written = self.of_clients.get(method, [])
        return [Annotation(note.text, note.position, lowering.visible()) for note in written]

    def _constant_facts(self, parameters: dict[str, Value], said: str) -> list[str]:
        """A constant field holds its value in every object."""
        types, constants = self._linker.types, self._linker.constants
        return [
            f"{name}.{word} == {known.value}"
            if name == "this"
            else f"{name} != null ==> {name}.{word} == {known.value}"
            for name, parameter in parameters.items()
            for word in dict.fromkeys(re.findall(r"\w+", said))
            if parameter.type.cls and (field := types.field(parameter.type.cls, word)) and not field.is_static
            if (known := constants.of_field(field)) and isinstance(known.value, int)
        ]

    def statics(self, lowering: StatementLowering, classes: list[Class]) -> dict[str, Register | Global]:
        """The static fields, seen from these classes, that annotations mention."""
        found: dict[str, Register | Global] = {}
        for word in self._words:
            field = next(filter(None, (lowering.types.field(cls, word) for cls in classes)), None)
            if field is not None and field.is_static:
                constant = lowering.constants.of_field(field)
                if constant is not None and constant.type.cls is not None:
                    self._give_up(word, "is a constant string")
                known, value = self._linker.program.constants, constant and constant.value
                if not isinstance(value, int) or known.setdefault(word, value) != value:
                    found[word] = self._linker.variable(field)
        return found

    def describe(self, lowering: StatementLowering) -> None:
        """Gives the program the types and the constants that annotations may mention."""
        linker, program = self._linker, self._linker.program
        for cls in linker.classes:
            for number, name in enumerate(cls.constants, 1):
                program.constants[name] = number
            if cls.name in self._words:
                if cls.name in program.types or linker.instances(cls) != linker.instances(
                    linker.families[cls][0]
                ):
                    self._give_up(cls.name, "is a subclass, or names several classes")
                program.types[cls.name] = cls.machine.target or cls.machine
            for field in cls.fields.values():
                if (
                    field.name in self._words
                    and field in linker.slots
                    and linker.slots[field].name != field.name
                ):
                    self._give_up(field.name, "names fields of several related classes")
        for note, unit in self.outer:
            scope = self.statics(lowering, [cls for cls in linker.classes if cls.unit is unit])
            program.annotations.append(Annotation(note.text, note.position, scope))

    def _give_up(self, word: str, why: str) -> None:
        raise GaveUp(
            f"annotations use `{word}`, which {why}; that is not modelled", self._words[word].position
        )


def _type_facts(parameters: dict[str, Value]) -> list[str]:
    """A reference is null or an object, and two arrays are the same or apart."""
    references = {n: v.type for n, v in parameters.items() if v.type.machine.target and n != "this"}
    facts = [f"{name} != null ==> \\valid({name})" for name in references]
    arrays = {n: f"{n}.elements + (0 .. {n}.length - 1)" for n, type in references.items() if type.element}
    facts += [f"{name} != null ==> {name}.length >= 0 && \\valid({cells})" for name, cells in arrays.items()]
    for one, other in combinations(arrays, 2):
        if references[one].erasure == references[other].erasure:
            apart = f"\\separated({arrays[one]}, {arrays[other]})"
            facts.append(f"{one} != null && {other} != null && {one} != {other} ==> {apart}")
    return facts
