"""The heaps in which a function under contract may start: for each, its marked blocks and its words.

A list is empty, or else it has a marked first cell and a run of any letters that `requires` allows.
"""

from __future__ import annotations

from collections.abc import Hashable
from itertools import pairwise
from typing import Final

from heapwright.analysis.stops import NotModelled
from heapwright.automata.word import Row, WordAutomaton
from heapwright.contracts.patterns import allowed_outcomes, required_tests
from heapwright.engines.words.decoding import add_cell
from heapwright.engines.words.encoding import RANK, Letter, Order, Rest
from heapwright.engines.words.goals import LISTS, ORIGIN, Goals, Origin
from heapwright.engines.words.rewriting import END
from heapwright.forms.obligation import GLOBAL, PARAMETER, Path, Shape
from heapwright.numeric.linear import INFINITY
from heapwright.numeric.ranges import Span
from heapwright.semantics.memory import LITERAL, UNWRITTEN, Pointer, State, key_of

_MOST_FIELDS: Final = 16
_MOST_SHAPES: Final = 6
_LISTED: Final = "listed"
_ROOTS: Final = "`words` needs each shape to start at a parameter, a global, or a field of a single cell"
#: From the outcomes of comparing a key with the next, to bounds on the next minus this one.
_DIFFERENCES: Final = {
    "<": (1, INFINITY),
    "<=": (0, INFINITY),
    "=": (0, 0),
    "=>": (-INFINITY, 0),
    ">": (-INFINITY, -1),
}
_RANKS: Final = Span(-(1 << 63), (1 << 63) - 1)

#: A state, and the letter that each of its runs may repeat.
_Case = tuple[State, list[Letter]]


def entry_heaps(boot: State, goals: Goals) -> list[tuple[State, WordAutomaton]]:
    """`boot` stands at the start of the function, below the initialiser."""
    del boot.frames[1:]
    for number, block in list(boot.blocks.items()):
        if block.storage != LITERAL:
            boot.writable(number).fill = UNWRITTEN
    frame = boot.frames[0]
    for parameter in frame.flow.function.parameters:
        frame.registers[parameter.index] = boot.numbers.fresh(parameter.type.lowest, parameter.type.highest)
    cases: list[_Case] = [(boot, [])]
    for index in _building_order(goals.obligation.requires.shapes):
        cases = [new for state, runs in cases for new in _add_shape(state, runs, index, goals)]
    return [(state, _words(runs)) for state, runs in cases]


def _words(runs: list[Letter]) -> WordAutomaton:
    rows: list[Row] = [{letter: 1 << state, END: 2 << state} for state, letter in enumerate(runs)]
    return WordAutomaton(1, [*rows, {}], 1 << len(rows))


def _building_order(shapes: tuple[Shape, ...]) -> list[int]:
    """A segment comes after the shape at which it ends."""
    roots = [shape.roots[0] for shape in shapes]
    if len(shapes) > _MOST_SHAPES or len(set(roots)) < len(roots):
        raise NotModelled(
            f"`words` takes at most {_MOST_SHAPES} shapes in a `requires`, with different roots"
        )
    order: list[int] = []
    while len(order) < len(shapes):
        waiting = [index for index in range(len(shapes)) if index not in order]
        unbuilt = [roots[index] for index in waiting]
        ready = [n for n in waiting if not any(end in unbuilt for end in shapes[n].roots[1:])]
        if not ready:
            raise NotModelled("`words` does not model segments that form a ring")
        order.append(ready[0])
    return order


def _holder(state: State, path: Path) -> int:
    """The block of the field that a path names."""
    holder = _value(state, path.holder())
    if not isinstance(holder, Pointer) or (_LISTED, holder.block) in state.derived:
        raise NotModelled(_ROOTS)
    return holder.block


def _value(state: State, path: Path) -> object:
    if path.hops:
        hop, cells = path.hops[-1], state.writable(_holder(state, path)).cells
        key = key_of(hop.offset, hop.type)
        if key not in cells:
            _assign(state, path, state.numbers.fresh(hop.type.lowest, hop.type.highest))
        return cells[key]
    if path.base == PARAMETER:
        return state.frames[0].registers[path.number]
    return Pointer(path.number, 0) if path.base == GLOBAL else path.number


def _assign(state: State, path: Path, value: object) -> None:
    if path.hops:
        hop, block = path.hops[-1], state.writable(_holder(state, path))
        key = key_of(hop.offset, hop.type)
        if block.overlapping(hop.offset, hop.type.size) not in ([], [key]):
            raise NotModelled(_ROOTS)
        block.put(key, value)
    elif path.base == PARAMETER:
        state.frames[0].registers[path.number] = value
    else:
        raise NotModelled(_ROOTS)


def _letter(shape: Shape, origin: Origin, order: Order, goals: Goals) -> Letter:
    """Fields that are left out here are read as any number later, at the price of more letters."""
    fields = shape.owner.scalars()
    is_simple = len(fields) <= _MOST_FIELDS and all(
        a.offset + a.type.size <= b.offset for a, b in pairwise(fields)
    )
    cells: dict[int, Hashable] = {
        key_of(f.offset, f.type): Span(f.type.lowest, f.type.highest) for f in fields
    }
    cells = {key: span for key, span in cells.items() if is_simple and key != origin.link}
    if goals.needs_origins:
        cells[ORIGIN] = origin if goals.needs_ranks else origin._replace(is_first=False, is_last=False)
    if goals.needs_ranks:
        cells[RANK] = _RANKS
    known = tuple(entry for entry in order if entry[0] in cells)
    return Letter(0, origin.link, shape.owner.size, UNWRITTEN, tuple(sorted(cells.items())), known)


def _required_order(index: int, goals: Goals) -> Order:
    """What `requires` says of each cell of a list and the next, such as that they are sorted."""
    shape, tests = goals.obligation.requires.shapes[index], required_tests(goals.obligation, index)
    found = [(RANK, 1, 1)]
    for field in shape.owner.scalars():
        outcomes = allowed_outcomes(tests, shape.links[0].offset, field.offset)
        if outcomes in _DIFFERENCES:
            found.append((key_of(field.offset, field.type), *_DIFFERENCES[outcomes]))
    return tuple(found)


def _add_shape(state: State, runs: list[Letter], index: int, goals: Goals) -> list[_Case]:
    """A list has no cell, one, or a first and a last with a run between them."""
    shape = goals.obligation.requires.shapes[index]
    root = shape.roots[0]
    if shape.kind in ("cell", "valid"):
        letter = _letter(shape, Origin(index, -1, False, False), (), goals)
        _assign(state, root, Pointer(add_cell(state, letter, None), 0))
        return [(state, runs)]
    if shape.kind not in LISTS:
        raise NotModelled(
            f"`words` models lists with one selector, and the contract has a `{shape.kind}` shape"
        )
    link, order = key_of(shape.links[0].offset, shape.links[0].type), _required_order(index, goals)
    is_list = shape.kind == "list"
    first, last, only, inner = (
        _letter(shape, Origin(index, link, is_list and starts, is_list and ends), order, goals)
        for starts, ends in ((True, False), (False, True), (True, True), (False, False))
    )
    cases: list[_Case] = []
    for letters in [[], [only], [last, first]][shape.kind == "cycle" :]:
        case = state.copy()
        head = _value(case, shape.roots[1]) if shape.kind == "lseg" else 0
        blocks = []
        for letter in letters:
            blocks.append(add_cell(case, letter, head))
            case.derived[_LISTED, blocks[-1]] = True
            head = Pointer(blocks[-1], 0)
        if shape.kind == "cycle":
            case.writable(blocks[0]).put(link, head)
        if len(blocks) == 2:
            case.derived[blocks[1]] = Rest(len(runs), link, inner.order, dict(case.blocks[blocks[0]].cells))
        _assign(case, root, head)
        cases.append((case, [*runs, inner] if len(blocks) == 2 else runs))
    return cases
