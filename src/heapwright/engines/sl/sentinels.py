# compiled: sl
"""A node that stands for NULL, as the shared leaf of a red-black tree does.

As a parameter of every predicate it would give each node four rules, and each field two kinds of state. So in
a folded node the links to it are written as NULL, and a ghost pointer says which block NULL then means. A
predicate below such a node has the same ghost parameter, and if it is optional, stands for that block.
"""

from __future__ import annotations

from typing import Final

from heapwright.analysis.stops import Unbounded
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.rules import Signature, key_of_role, offset_of_role, role_of
from heapwright.semantics.memory import SENTINEL, Block, Pointer, State, ghost_key

NULL_MEANS: Final = ghost_key(SENTINEL)
_IS_HIDDEN: Final = ghost_key(SENTINEL, 1)  #: there from a fold until the node is next used


def is_sentinel_role(code: int) -> bool:
    return key_of_role(code) == key_of_role(2 * role_of(NULL_MEANS, 0))


def in_place_of(instance: PredicateInstance) -> Pointer | None:
    """What the field that points to it holds if it is absent, unless that is NULL."""
    for index, code in enumerate(instance.grammar.signature):
        if is_sentinel_role(code):
            return Pointer(instance.arguments[index], offset_of_role(code))
    return None


def null_of(block: Block) -> Pointer | None:
    meaning = block.cells.get(NULL_MEANS)
    return meaning if isinstance(meaning, Pointer) else None


def signature_for(block: Block) -> Signature:
    """What a child of this node adds to its signature."""
    meaning = null_of(block)
    return () if meaning is None else (2 * role_of(NULL_MEANS, meaning.offset),)


def child_arguments(signature: Signature, holder: int, sentinel: int) -> tuple[int, ...]:
    """Of a closed predicate in a field of the holder."""
    return tuple([sentinel if is_sentinel_role(code) else holder for code in signature])


def is_same(one: object, other: Pointer | None) -> bool:
    if not isinstance(one, Pointer) or other is None:
        return one is other
    return one.block == other.block and one.offset == other.offset and not one.index and not one.bounds


def sentinels_in(state: State) -> list[Pointer]:
    """Those that a folded node has named."""
    found: list[Pointer] = []
    for block in state.blocks.values():
        meaning = in_place_of(block) if isinstance(block, PredicateInstance) else null_of(block)
        if meaning is not None and not any(is_same(meaning, known) for known in found):
            found.append(meaning)
    return found


def hide(state: State, number: int, keys: list[int], sentinel: Pointer | None) -> None:
    """Writes the links of a node that lead to the sentinel as NULL, unless one of them really is."""
    block = state.writable(number)
    values = [block.content(key) for key in keys]
    if any(value is not None and not isinstance(value, Pointer) for value in values):
        sentinel = None
    block.cells.pop(NULL_MEANS, None)
    if sentinel is not None:
        block.cells[NULL_MEANS], block.cells[_IS_HIDDEN] = sentinel, 1
    for index, value in enumerate(values):
        below = state.blocks[value.block] if isinstance(value, Pointer) else None
        if (
            isinstance(below, PredicateInstance)
            and below.is_optional
            and not is_same(in_place_of(below), sentinel)
        ):
            raise Unbounded("a tree here mixes NULL and a sentinel")
        if sentinel is not None and is_same(value, sentinel):
            block.cells[keys[index]] = 0


def reveal(state: State, number: int, keys: list[int]) -> None:
    if _IS_HIDDEN not in state.blocks[number].cells:
        return
    block = state.writable(number)
    del block.cells[_IS_HIDDEN]
    for key in keys:
        value = block.content(key)
        if isinstance(value, int) and value == 0:
            block.put(key, null_of(block))
