"""The worlds that the search keeps: for each kind of object, those in which one has a new shape."""

from __future__ import annotations

from random import Random

from heapwright.clients.blame import Blame
from heapwright.clients.interface import struct_at
from heapwright.clients.ownership import Kind, reach
from heapwright.clients.roles import members
from heapwright.clients.worlds import Holding, World, read
from heapwright.forms.types import INTEGER, Type
from heapwright.semantics.memory import Pointer

_MOST_WORLDS = 80  #: of one kind


class Pool:
    def __init__(self, blame: Blame, globals: int, random: Random) -> None:
        self._blame, self._globals, self._random = blame, globals, random
        self.worlds: dict[Kind, list[tuple[World, Holding]]] = {}
        self.settings: list[World] = []  #: in which globals have changed
        self._shapes: set[object] = set()

    def draw(self, kind: Kind) -> tuple[World, Holding]:
        """The first few, which are the plainest, come more often."""
        worlds, random = self.worlds[kind], self._random
        return worlds[random.randrange(len(worlds) if random.randrange(3) else min(4, len(worlds)))]

    def keep(self, world: World, is_novel: bool) -> list[Holding] | None:
        """The objects for which it is kept. None if it is kept neither for them nor for its globals."""
        step, kept = world.steps[-1], []
        if self._blame.is_spoilt(world):
            return None
        earlier = world.before.holdings if world.before is not None else []
        for holding in world.holdings:
            is_new = holding not in earlier
            if is_new or (step.operation.writes and holding.variables[0] in step.arguments.values()):
                shape = (self.shape(world, holding), world.equates)
                if shape not in self._shapes or (
                    is_novel and (step.operation.writes or not holding.kind.owners)
                ):
                    self._shapes.add(shape)
                    self._add(world, holding)
                    kept.append(holding)
        return kept if self._keep_setting(world) or kept else None

    def _add(self, world: World, holding: Holding) -> None:
        worlds = self.worlds.setdefault(holding.kind, [])
        if len(worlds) >= _MOST_WORLDS:
            worlds[:] = [each for each in worlds if not self._blame.is_spoilt(each[0])]
        if len(worlds) >= _MOST_WORLDS:
            del worlds[self._random.randrange(_MOST_WORLDS // 4, len(worlds))]
        worlds.append((world, holding))

    def _keep_setting(self, world: World) -> bool:
        operation = world.steps[-1].operation
        if not operation.groups or not operation.writes:
            return False
        numbers = [variable.index for group in operation.groups for variable in group]
        shape = tuple(_cells(world, each) for each in sorted(reach(world.state, numbers, self._globals))[:6])
        if shape in self._shapes:
            return False
        self._shapes.add(shape)
        if len(self.settings) >= _MOST_WORLDS:
            del self.settings[self._random.randrange(_MOST_WORLDS // 4, _MOST_WORLDS)]
        self.settings.append(world)
        return True

    def shape(self, world: World, holding: Holding) -> object:
        """Its own fields and its number of blocks, roughly."""
        kind, values = holding.kind, [world.values[each] for each in holding.variables if each is not None]
        heads = [value.block for value in values]
        blocks = reach(world.state, heads, self._globals)
        is_whole = all(world.state.blocks[number].alive for number in blocks)
        for field in kind.content.fields if isinstance(kind.content, Type) and not kind.owners else []:
            inner, part = struct_at(field.type), read(world.state, values[0], field.offset, field.type)
            heads += (
                [part.block] if inner and not inner.reaches_itself() and isinstance(part, Pointer) else []
            )
        cells = (_cells(world, number) for number in heads)
        return (kind, _coarse(len(blocks)), is_whole, is_full(world, holding), *cells)


def numbers_in(world: World, value: object, content: Type) -> list[int]:
    """In their own order, so that the order of the fields decides nothing."""
    fields = [field for field in members(content)[:64] if field.type.kind == INTEGER]
    numbers = (read(world.state, value, field.offset, field.type) for field in fields)
    return sorted(int(number) for number in numbers if isinstance(number, int))


def is_full(world: World, holding: Holding) -> bool:
    """Whether two of its numbers are equal, as a size and a capacity may be."""
    content, variable = holding.kind.content, holding.variables[0]
    if not isinstance(content, Type) or variable is None:
        return False
    sizes = [number for number in numbers_in(world, world.values[variable], content) if number > 1]
    return len(set(sizes)) < len(sizes)


def _coarse(value: object) -> object:
    if isinstance(value, int):
        return int(value) if -1 <= value <= 4 else min(abs(value).bit_length(), 8) + 2
    return isinstance(value, Pointer) or getattr(value, "name", None)


def _cells(world: World, number: int) -> tuple[object, ...]:
    block = world.state.blocks[number]
    cells = sorted(key for key in block.cells if key & 63 > 3)[:16]
    return (block.alive, *((key, _coarse(block.cells[key])) for key in cells))
