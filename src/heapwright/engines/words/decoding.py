"""From a skeleton to the state of its marked blocks, and from a letter to one more block."""

from __future__ import annotations

from collections.abc import Hashable

from heapwright.engines.words.encoding import Address, Letter, Order, Rest, Skeleton, is_number
from heapwright.forms.commands import HEAP
from heapwright.numeric.linear import Linear
from heapwright.numeric.ranges import Span
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import LITERAL, Block, Frame, Pointer, State
from heapwright.semantics.symbolic import linear


def _assume_difference(state: State, before: object, after: object, low: int, high: int) -> None:
    if not state.numbers.assume(linear(after).plus(linear(before), -1), low, high):
        raise Infeasible


def _assume_order(state: State, before: dict[int, object], after: dict[int, object], order: Order) -> None:
    for key, low, high in order:
        # After a collapse a letter may follow a cell of another kind, of which it says nothing.
        if is_number(before.get(key)):
            _assume_difference(state, before[key], after[key], low, high)


def decode(skeleton: Skeleton, boot: State) -> State:
    """The state of the marked blocks, with a `Rest` for each run. `boot` supplies the globals' numbers."""
    state = State()
    state.has_lost = skeleton.has_lost
    # Blocks that have ended come before the live ones, so that any of those may have taken their address.
    globals = len(boot.blocks)
    markers = sorted(range(len(skeleton.blocks)), key=lambda n: n >= globals and 1 + skeleton.blocks[n].alive)
    numbers = {marker: number for number, marker in enumerate(markers)}
    spans: list[Linear] = []

    def value(encoded: Hashable) -> object:
        if isinstance(encoded, Span):
            spans.append(encoded.number(state.numbers))
            return spans[-1]
        return Pointer(numbers[encoded.marker], encoded.offset) if isinstance(encoded, Address) else encoded

    for flow, command, registers, allocas in skeleton.frames:
        state.frames.append(
            Frame(flow, command, [*map(value, registers)], tuple([numbers[n] for n in allocas]))
        )
    state.held = tuple(map(value, skeleton.held))
    blocks = []
    for marker, marked in enumerate(skeleton.blocks):
        block = (
            boot.blocks[marker].copy()
            if marked.storage == LITERAL
            else Block(marked.size, marked.storage, marked.constant)
        )
        block.alive, block.fill, block.died = marked.alive, marked.fill, -1
        for key, encoded in marked.cells:
            block.put(key, value(encoded))
        blocks.append(block)
    for marker in markers:
        state.add(blocks[marker])
    holders = [marker for marker, marked in enumerate(skeleton.blocks) if marked.link >= 0]
    for run, marker in enumerate(holders):
        marked = skeleton.blocks[marker]
        target = blocks[marker].cells[marked.link]
        last = dict(state.blocks[target.block].cells) if isinstance(target, Pointer) else {}
        state.derived[numbers[marker]] = Rest(run, marked.link, marked.order, last)
    for first, second, low, high in skeleton.order:
        _assume_difference(state, spans[first], spans[second], low, high)
    return state


def add_cell(state: State, letter: Letter, target: object) -> int:
    block = Block(letter.size, HEAP)
    block.fill = letter.fill
    for key, value in letter.cells:
        block.put(key, value.number(state.numbers) if isinstance(value, Span) else value)
    if letter.link >= 0:
        block.put(letter.link, target)
    return state.add(block)


def read_letter(state: State, holder: int, rest: Rest, letter: Hashable) -> None:
    """Makes the next letter of a run a block. `END` says that there is none."""
    del state.derived[holder]
    before = state.writable(holder).cells
    if not isinstance(letter, Letter):
        _assume_order(state, before, rest.last, rest.order)
        return
    number = add_cell(state, letter, before[rest.link])
    before[rest.link] = Pointer(number, letter.entry)
    state.derived[number] = rest._replace(link=letter.link)
    _assume_order(state, before, state.blocks[number].cells, letter.order)
