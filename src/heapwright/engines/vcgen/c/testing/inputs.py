"""Small inputs of a function: the terms that describe one, and the state that a model of them gives."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.engines.vcgen.c import memory, terms
from heapwright.engines.vcgen.c.formulas import static_address
from heapwright.engines.vcgen.c.memory import EXTENTS, NOW, Pointer, Value
from heapwright.engines.vcgen.c.terms import Smt, between, conjoin, disjoin, equal, negate
from heapwright.engines.vcgen.c.testing.states import scalars_of, to_concrete
from heapwright.engines.vcgen.c.translation import Translation
from heapwright.engines.vcgen.c.triggers import CANDIDATE
from heapwright.forms.commands import STATIC
from heapwright.forms.types import BYTE, FUNCTION, INTEGER, POINTER, Field, Type
from heapwright.semantics import memory as concrete

_DEEPEST_POINTER = 3
_MOST_CELLS = 200


class _Array(NamedTuple):
    """The block that a pointer leads to, read as so many objects of one type."""

    name: str
    block: Smt
    type: Type
    cells: list[tuple[Field, Value]]


class Inputs:
    """Each array has at most `length` elements. `observed` are the numbers that make up an input."""

    def __init__(self, translation: Translation, length: int) -> None:
        self.observed: list[Smt] = []
        self._function = translation.function
        self._memory = translation.memory
        self._length = length
        self._statics = translation.structure.program.globals
        self._limits: list[Smt] = []
        self._niceties: list[Smt] = []
        self._inhabited: list[Smt] = []
        self._arrays: list[_Array] = []
        self._parameters = [translation.outermost.registers.value(p) for p in self._function.parameters]
        for variable in translation.structure.statics_of(self._function):
            is_given = variable.is_constant or variable.is_library_state
            if not is_given and self._function.name != translation.structure.program.entry:
                self._add_array(variable.name, static_address(variable.index).block, variable.content, 1, 1)
        for parameter, value in zip(self._function.parameters, self._parameters, strict=True):
            self._add(self._name_of(parameter.index), value, parameter.type, 0)

    def _name_of(self, index: int) -> str:
        """A parameter that the function copies into memory has its name there."""
        registers = self._function.registers
        return registers[index].name or (registers[index - 1].name if index else "\\result")

    def limits(self) -> list[Smt]:
        """First a nice input: small numbers, and pointers to the starts of different blocks. Then any.

        Last, one whose parameters all point to something, as a clause that reads through them needs.
        """
        choices = [self._niceties, [], self._niceties + self._inhabited]
        return list(dict.fromkeys(conjoin(self._limits + more) for more in choices))

    def _add(self, name: str, value: Value, type: Type, depth: int) -> None:
        parts = self._memory.flatten(value, type)
        self.observed += parts
        # A cell that the solver has heard of is one at which it instantiates the precondition.
        self._limits += [(CANDIDATE, part) for part in parts]
        if not isinstance(value, Pointer):
            self._niceties += [between(-9, value, 9)] if type.kind == INTEGER else []
            return
        block, target = value.block, type.target if type.target and type.target.size else BYTE
        is_null = memory.same_value(value, memory.NULL)
        if target.kind == FUNCTION or depth >= _DEEPEST_POINTER or len(self.observed) > _MOST_CELLS:
            self._limits.append(is_null)
            return
        length = 1 if any(field.type.kind == POINTER for field in target.scalars()) else self._length
        size = ("select", NOW(EXTENTS), block)
        fits = [terms.less(len(self._statics), block), between(0, value.offset, size), ("writable", block)]
        fits += [equal(terms.modulo(amount, target.size), 0) for amount in (size, value.offset)]
        self._limits.append(disjoin([is_null, conjoin([*fits, between(0, size, length * target.size)])]))
        self._niceties.append(equal(value.offset, 0))
        self._inhabited += [] if depth else [negate(is_null), terms.less(0, size)]
        for other in self._arrays:
            apart = disjoin([is_null, negate(equal(block, other.block))])
            (self._niceties if memory.alike(other.type, target) else self._limits).append(apart)
        self._add_array(name, block, target, length, depth + 1)

    def _add_array(self, name: str, block: Smt, type: Type, length: int, depth: int) -> None:
        array = _Array(name, block, type, [])
        self._arrays.append(array)
        self.observed += [block, ("select", NOW(EXTENTS), block)]
        for index in range(length):
            for field in scalars_of(type)[:_MOST_CELLS]:
                place = Field(field.name, index * type.size + field.offset, field.type)
                value = self._memory.read(NOW, Pointer(block, place.offset), field.type)
                array.cells.append((place, value))
                self._add(f"{name}->{field.name}" if field.name else f"*{name}", value, field.type, depth)

    def install(self, numbers: list[int], state: concrete.State, names: dict[int, str]) -> list[str]:
        """Gives a state that has just booted this input. Names its blocks, and describes it."""
        model = dict(zip(self.observed, numbers, strict=True))
        blocks = {static_address(v.index).block: v.index + 1 for v in self._statics} | {0: 0}
        arrays = []
        for array in self._arrays:
            chosen = array.block if isinstance(array.block, int) else model[array.block]
            if chosen not in blocks:
                size = model["select", NOW(EXTENTS), array.block]
                blocks[chosen] = state.add(concrete.Block(size, STATIC)) + 1
                names[blocks[chosen] - 1] = array.name
            elif not isinstance(array.block, int):
                continue
            arrays.append((array, blocks[chosen] - 1))

        def read(value: Value, type: Type) -> object:
            parts = [model[part] for part in self._memory.flatten(value, type)]
            return to_concrete([blocks[parts[0]], parts[1]] if len(parts) > 1 else parts, type, self._memory)

        contents = []
        for array, number in arrays:
            block = state.writable(number)
            cells = [
                (f, read(v, f.type))
                for f, v in array.cells
                if isinstance(block.size, int) and f.offset < block.size
            ]
            for field, value in cells:
                block.put(concrete.key_of(field.offset, field.type), value)
            contents += [_show_array(array, cells, names)] if array.name != "\\result" else []
        described = []
        for parameter, symbolic in zip(self._function.parameters, self._parameters, strict=True):
            value = state.frames[0].registers[parameter.index] = read(symbolic, parameter.type)
            name, text = self._name_of(parameter.index), _show(value, parameter.type, names)
            described += [f"{name} = {text}"] if text != name and name != "\\result" else []
        return contents + described


def _show_array(array: _Array, cells: list[tuple[Field, object]], names: dict[int, str]) -> str:
    shown = [(f".{f.name} = " if f.name[:1].isalpha() else "") + _show(v, f.type, names) for f, v in cells]
    is_scalar = isinstance(array.block, int) and not array.type.is_aggregate
    return f"{array.name} = " + (", ".join(shown) if is_scalar else f"{{{', '.join(shown)}}}")


def _show(value: object, type: Type, names: dict[int, str]) -> str:
    if isinstance(value, concrete.Pointer):
        step = type.target.size if type.target and type.target.size else 1
        return names[value.block] + (f" + {value.offset // step}" if value.offset else "")
    return "NULL" if type.kind == POINTER else str(value)
