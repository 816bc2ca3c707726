"""Lets formulas read the states of the concrete interpreter. Its block n is block n + 1 in a formula."""

from __future__ import annotations

from heapwright.engines.vcgen.c import memory
from heapwright.engines.vcgen.c.memory import BLOCKS, OFFSETS, Memory, Pointer, State, Value
from heapwright.engines.vcgen.c.testing.evaluation import Values
from heapwright.forms.commands import HEAP
from heapwright.forms.expressions import FunctionAddress, Register
from heapwright.forms.program import Function
from heapwright.forms.types import POINTER, Field, Type
from heapwright.result import GaveUp
from heapwright.semantics import memory as concrete
from heapwright.semantics.interpreter import Interpreter

#: A name that has no value.
UNKNOWN = "unknown"


class ByteMemory(Memory):
    """Counts every offset in bytes, as the interpreter does."""

    def unit(self, type: Type | None) -> int:
        return 1

    def cell_size(self, heap: str) -> int:
        return 1


class Moment:
    """A copy of a state."""

    def __init__(self, state: concrete.State, model: Memory) -> None:
        self.state = state.copy()
        self._model = model

    def extent(self, block: int) -> int:
        found = self.state.blocks.get(block - 1)
        if not (found and found.alive and isinstance(found.size, int)):
            return 0
        return found.size or (-1 if found.storage == HEAP else 0)

    def read(self, heap: str, block: int, offset: int) -> int | None:
        if not 0 <= offset < self.extent(block) or heap[0] == "f":
            return None
        is_pointer = heap in (BLOCKS, OFFSETS)
        size = self._model.value_size(heap)
        found = self.state.blocks[block - 1]
        if heap in memory.FLAGS:
            keys = found.overlapping(offset, size)
            is_whole = [concrete.key_size(key) for key in keys] == [size] and isinstance(
                found.cells[keys[0]], int
            )
            return 0 if not keys and found.fill == concrete.UNWRITTEN else 1 if is_whole else None
        value = found.cells.get(concrete.cell_key(offset, size, heap[0] == "s"))
        if value is None and found.fill == 0 and not found.overlapping(offset, size):
            return 0
        if is_pointer and isinstance(value, FunctionAddress):
            return self._model.routines[value.name] if heap == BLOCKS else 0
        if is_pointer and isinstance(value, concrete.Pointer):
            return value.block + 1 if heap == BLOCKS else value.offset
        return value if isinstance(value, int) and not (is_pointer and value) else None

    def cells(self) -> dict[tuple[int, int], object]:
        """What each live block holds, by its number in formulas and the key of the cell."""
        blocks = self.state.blocks.items()
        return {
            (n + 1, key): value for n, block in blocks if block.alive for key, value in block.cells.items()
        }


def booted(machine: Interpreter, function: Function) -> concrete.State:
    """The state at the start of the function, once the globals are initialised."""
    state = machine.boot(function)
    while len(state.frames) > 1:
        machine.budget.spend()
        if not machine.step(state):
            raise GaveUp("the program ends while it is initialised")
    return state


def scalars_of(type: Type) -> list[Field]:
    """Of those that overlap, as in a union, only the first."""
    found: list[Field] = []
    for field in type.scalars() if type.is_aggregate else [Field("", 0, type)]:
        if not found or found[-1].offset + found[-1].type.size <= field.offset:
            found.append(field)
    return found


def to_value(value: object, type: Type) -> Value:
    if isinstance(value, concrete.Pointer):
        return Pointer(value.block + 1, value.offset)
    if type.kind == POINTER:
        return memory.NULL if value == 0 else Pointer(UNKNOWN, 0)
    return value if isinstance(value, int) else UNKNOWN


def to_concrete(parts: list[int], type: Type, model: Memory) -> object:
    if type.kind != POINTER:
        return type.wrap(parts[0])
    return concrete.Pointer(parts[0] - 1, parts[1] * model.unit(type.target)) if parts[0] else 0


def plain(value: object) -> object:
    """Equal for equal values."""
    return (value.block, value.offset) if isinstance(value, concrete.Pointer) else value


class Moments:
    """Each moment has a name, which stands in formulas for all its heaps."""

    def __init__(self, model: Memory) -> None:
        self.values: Values = {}
        self._model = model

    def take(self, state: concrete.State) -> State:
        name = f"moment{len(self.values)}"
        self.values[name] = Moment(state, self._model)
        return lambda _: name

    def of(self, state: State) -> Moment:
        moment: Moment = self.values[state("")]
        return moment

    def register(self, register: Register, state: State) -> Value:
        return to_value(self.of(state).state.frames[-1].registers[register.index], register.type)
