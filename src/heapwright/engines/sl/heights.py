# compiled: sl
"""Measures of trees, such as height and black height, as facts that tie each node to its children.

Every block has a ghost number, its level, which is never negative. NULL has the level 0. When a node is
folded, each link to a child gets a *drop*: the node's level less the child's. Drops are small, so there are
few rules, and yet a predicate says that a tree of any size is balanced. With red nodes weighing 0 and black
ones 1, both drops of a node in a red-black tree equal its weight.

Levels mean nothing to the program, so the level of a cell may be chosen anew whenever no predicate holds a
drop into it. It is then what the `Measure` makes of its children. A cell below a segment is *anchored*: it
keeps the level that the segment expects, and its own drops show by how much its subtree has grown or shrunk.
Only *regular* nodes are folded. The few that an operation has put out of balance stay cells.

While a state runs, the levels are in `State.derived` and no cell holds a drop, so no write can outdate one.
"""

from __future__ import annotations

from typing import Final, TypeAlias

from heapwright.analysis.stops import Unbounded
from heapwright.engines.sl.data import has_overflowed
from heapwright.engines.sl.garbage import root_blocks
from heapwright.engines.sl.predicates import PredicateInstance, Predicates
from heapwright.engines.sl.rows import has_rows
from heapwright.engines.sl.rules import Grammar, Link, Rule, edge, role_of
from heapwright.engines.sl.sentinels import hide, is_same, null_of, reveal, sentinels_in, signature_for
from heapwright.engines.sl.spanning import Orientation, Reoriented
from heapwright.forms.types import Type
from heapwright.numeric.linear import Linear
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import (
    DROP,
    LEVEL,
    Block,
    Pointer,
    State,
    ghost_key,
    ghost_kind,
    ghost_place,
    key_range,
)
from heapwright.semantics.symbolic import linear

# What the level of a node is.
HEIGHT: Final = "height"  #: 1 more than that of its highest child
BLACK: Final = "black height"  #: that of its lowest child, and 1 more if its member `key` is `value`
STORED: Final = "stored height"  #: its member `key`, plus `value`

HIGHEST_LEVEL: Final = 1 << 100
_STEEPEST: Final = 3
_MOST_IRREGULAR: Final = 3
_MOST_OPTIONS: Final = 4
_FARTHEST_SENTINEL: Final = 1024
#: For each node, the key and the target of each link to a child. That is -1 for NULL.
_Links: TypeAlias = dict[int, list[tuple[int, int]]]
#: A member of a node that is no larger than this tells rules apart, as a balance factor must.
_SMALL: Final = 3
# Ghost cells. At a link, `LEVEL` is that of its target. At a stored height, `DROP` is the level less that.
OWN_LEVEL: Final = ghost_key(LEVEL, 0)
_ANCHORED: Final = ghost_key(LEVEL, 1)
_TAG: Final = ghost_key(DROP, 1)  #: the low bits of the member that holds the colour, if that is a pointer
_ZERO: Final = Linear((), 0, True)


class Measure:
    """Of one struct, whose `links` lead to others of its kind. It may be a member of a larger one."""

    def __init__(
        self, node: Type, links: list[int], kind: str, key: int = -1, value: int = 0, is_bit: bool = False
    ) -> None:
        self.node = node
        self.links = links
        self.kind = kind
        self.key = key
        self.value = value
        self.is_bit = is_bit  #: only the lowest bit of the member counts, as of a tagged pointer
        self._shifts: dict[Type, int] = {}

    def shift(self, type: Type | None) -> int:
        """What to add to the keys in a block of this type, or -1 if it is no node."""
        if type is None:
            return -1
        if type not in self._shifts:
            inner = [(self.shift(field.type), field.offset) for field in type.fields]
            shifts = [shift + (offset << 6) for shift, offset in inner if shift >= 0]
            self._shifts[type] = 0 if type is self.node else min(shifts, default=-1)
        return self._shifts[type]

    def keys(self, type: Type | None) -> list[int]:
        """Of all links in a block of this type."""
        shift = self.shift(type)
        return [key + shift for key in self.links] if shift >= 0 else []


def drop_range(code: object) -> tuple[int, int]:
    assert isinstance(code, int)
    return code // 16 - _STEEPEST, code % 16 - _STEEPEST


class Heights:
    """`most_nodes` bounds the nodes of one structure."""

    def __init__(
        self,
        book: Predicates,
        measure: Measure,
        orientation: Orientation,
        structs: list[Type],
        most_nodes: int,
    ) -> None:
        self._book = book
        self.measure = measure
        self._orientation = orientation
        self._children: dict[Type, list[int]] = {}
        for struct in [each for each in structs if measure.shift(each) >= 0]:
            keys = self._children[struct] = self._child_keys(struct)
            book.alike.update(dict.fromkeys(keys, min(keys, default=0)))  # It matters little where a hole is.
        self._most_nodes = most_nodes
        self._held: dict[Grammar, set[int]] = {}
        self._bases: dict[Grammar, list[int] | None] = {}

    def level(self, state: State, number: int) -> Linear:
        known = state.derived.get((LEVEL, number))
        if known is None:
            known = state.derived[LEVEL, number] = state.numbers.fresh(0, HIGHEST_LEVEL, True)
        return state.numbers.resolve(linear(known))

    def _child_keys(self, struct: Type) -> list[int]:
        return [
            key for key in self.measure.keys(struct) if not self._orientation.leads_back(struct.size, key)
        ]

    def is_node(self, block: Block) -> bool:
        return block.type in self._children

    def is_child_link(self, block: Block, key: int) -> bool:
        return (isinstance(block, PredicateInstance) or self.is_node(block)) and key in self._book.alike

    def stored_height(self, state: State, instance: PredicateInstance, key: int) -> Linear | None:
        """That of a predicate's root, if this is its key. Reading it needs no case split."""
        gap, numbers = self.measure.value, state.numbers
        for id in instance.grammar.first:
            content = self._book.rules[id].content
            if self.measure.kind != STORED or key != self.measure.key + self.measure.shift(content.type):
                return None
            if (ghost_key(DROP, key), _code(gap, gap)) not in content.data:
                return None
        height = self.level(state, instance.root).shifted(-gap)
        least = self._least_level(instance.grammar) - gap
        if not (self.bound(state, instance) and numbers.assume(height, least, key_range(key)[1])):
            raise Infeasible
        return numbers.resolve(height)

    def _least_level(self, grammar: Grammar) -> int:
        """No child's level is negative."""
        rules = [self._book.rules[id] for id in grammar.first]
        codes = [
            [dict(rule.content.data).get(ghost_key(DROP, link[0])) for link in rule.links if link[0] >= 0]
            for rule in rules
        ]
        return min([max([0, *[drop_range(code)[0] for code in own if code is not None]]) for own in codes])

    def null_children(self, block: Block) -> list[tuple[Link, Grammar]]:
        """The links of a node that are NULL, each as a child that would point back like any other."""
        keys = [] if block.type is None else self._children.get(block.type, [])
        nulls = [key for key in keys if ghost_key(DROP, key) in block.cells and _is_null(block.content(key))]
        offset, back = self.measure.shift(block.type) >> 6, self._back_key(block)
        signature = (() if back < 0 else (2 * role_of(back, offset),)) + signature_for(block)
        return [((key, -1 - key, offset), self._book.null(signature)) for key in nulls]

    def _back_key(self, block: Block) -> int:
        """Of the link to a node's parent, or -1."""
        measure, shift = self.measure, self.measure.shift(block.type)
        for key in [*measure.links, *[measure.key] * measure.is_bit] if self.is_node(block) else ():
            if self._orientation.leads_back(block.size, key + shift):
                return key + shift
        return -1

    # From ghost cells to levels

    def read(self, state: State) -> bool:
        """For a state that was folded. Gives False if no heap has these levels."""
        for number in list(state.blocks):
            if not self.read_cell(state, number):
                return False
        for number, block in state.blocks.items():
            is_known = isinstance(block, PredicateInstance) and (LEVEL, number) in state.derived
            if is_known and isinstance(block, PredicateInstance) and not self.bound(state, block):
                return False
        return True

    def read_cell(self, state: State, number: int) -> bool:
        ghosts = [key for key in state.blocks[number].cells if key < 0 and ghost_kind(key) in (LEVEL, DROP)]
        is_possible = not ghosts or self._read_ghosts(state, number, ghosts)
        reveal(state, number, self.measure.keys(state.blocks[number].type))
        return is_possible

    def _read_ghosts(self, state: State, number: int, ghosts: list[int]) -> bool:
        block = state.writable(number)
        own = block.cells.get(OWN_LEVEL)
        if own is not None and not self._equate(state, number, linear(own), 0, 0):
            return False
        for key in ghosts:
            value, place = block.cells.pop(key), ghost_place(key)
            if key == _ANCHORED:
                state.derived[key, number] = True
            elif key == _TAG:
                self._tag(block, linear(value).constant)
            elif key != OWN_LEVEL and not self._read_ghost(state, number, key, place, value):
                return False
        return True

    def _tag(self, block: Block, bits: int) -> None:
        key = self.measure.key + self.measure.shift(block.type)
        pointer = block.cells.get(key)
        block.cells[key] = pointer.moved(bits) if isinstance(pointer, Pointer) else None

    def _read_ghost(self, state: State, number: int, key: int, place: int, value: object) -> bool:
        block = state.blocks[number]
        target = block.content(place)
        low, high = drop_range(value) if ghost_kind(key) == DROP else (0, 0)
        above = self.level(state, number) if ghost_kind(key) == DROP else linear(value)
        if self.measure.kind == STORED and place == self.measure.key + self.measure.shift(block.type):
            block.put(place, Linear(above.terms, above.constant - low, True))
            return state.numbers.assume(above.shifted(-low), key_range(place)[0], key_range(place)[1])
        if isinstance(target, Pointer):
            return self._equate(state, target.block, above, low, high)
        return not _is_null(target) or state.numbers.assume(above, low, high)

    def _equate(self, state: State, number: int, above: Linear, low: int, high: int) -> bool:
        """The block's level is so far below `above`."""
        if low == high and (LEVEL, number) not in state.derived:
            state.derived[LEVEL, number] = Linear(above.terms, above.constant - low, True)
            return state.numbers.assume(above.shifted(-low), 0, HIGHEST_LEVEL)
        return state.numbers.assume(above.plus(self.level(state, number), -1), low, high)

    def vanish(self, state: State, number: int) -> bool:
        """An optional predicate proves to be NULL."""
        return (LEVEL, number) not in state.derived or state.numbers.assume(self.level(state, number), 0, 0)

    def bound(self, state: State, instance: PredicateInstance) -> bool:
        """A path of small drops through distinct nodes bounds a level, so a stored height cannot overflow."""
        bases = self._bases_of(instance.grammar) if self.measure.kind == STORED else None
        if bases is None:
            return True
        ends = [state.numbers.range(self.level(state, instance.arguments[base]))[1] for base in bases]
        most = _STEEPEST * self._most_nodes + max(ends, default=0)
        return state.numbers.assume(self.level(state, instance.root), 0, most)

    def _bases_of(self, grammar: Grammar) -> list[int] | None:
        """The parameters at which such a path may end, if not at NULL. None if it may break off."""
        if grammar not in self._bases:
            rules = [self._book.rules[id] for id in grammar.rule_ids() if not self._book.rules[id].is_null()]
            if all(_goes_down(rule, False) for rule in rules):
                self._bases[grammar] = []
            elif all(_goes_down(rule, True) for rule in rules):
                self._bases[grammar] = sorted(self._held_by(grammar))
            else:
                self._bases[grammar] = None
        return self._bases[grammar]

    # Anchors

    def _held_by(self, grammar: Grammar) -> set[int]:
        """The places of the arguments into which it holds a drop."""
        if grammar not in self._held:
            places = range(len(grammar.signature))
            self._held[grammar] = {place for place in places if self._holds(grammar, place + 1)}
        return self._held[grammar]

    def _holds(self, grammar: Grammar, parameter: int) -> bool:
        waiting = [(id, parameter) for id in grammar.first]
        seen = set(waiting)
        for id, variable in waiting:
            rule = self._book.rules[id]
            if variable in _dropped_into(rule):
                return True
            for index, child in enumerate(rule.children):
                for successor in grammar.edges[edge(id, index)] if variable in child[1] else frozenset[int]():
                    step = (successor, child[1].index(variable) + 1)
                    if step not in seen:
                        seen.add(step)
                        waiting.append(step)
        return False

    def anchors(self, blocks: dict[int, Block]) -> set[int]:
        """The blocks into which the predicates among these hold a drop."""
        return {
            block.arguments[place]
            for block in blocks.values()
            if isinstance(block, PredicateInstance)
            for place in self._held_by(block.grammar)
        }

    def lend(self, rest: State, callee: State) -> None:
        """The callee may choose the levels of its part anew, but for those on which the rest relies."""
        for number in self.anchors(rest.blocks):
            callee.derived[_ANCHORED, number] = True
        for number in callee.blocks.keys() - rest.blocks.keys():
            rest.derived.pop((LEVEL, number), None)

    def take_back(self, state: State, before: State) -> None:
        """The anchors that the callee was given were only for the call."""
        for about in list(state.derived):
            if isinstance(about, tuple) and about[0] == _ANCHORED and about not in before.derived:
                del state.derived[about]

    # From levels to ghost cells

    def prepare(self, state: State) -> None:
        """Where children point back, a link that is not answered is left over, and is forgotten."""
        if not self.read(state):
            raise Infeasible
        self._orientation.learn(state.blocks)
        if any(keys != self._child_keys(struct) for struct, keys in self._children.items()):
            raise Reoriented
        roots, stale = root_blocks(state), list[tuple[int, int]]()
        sentinels = [each.block for each in self._sentinels(state)]
        for number, block in state.blocks.items():
            back = self._back_key(block)
            for key in [] if back < 0 or block.type is None else [back, *self._children[block.type]]:
                value = block.cells.get(key)
                if isinstance(value, Pointer) and value.block not in sentinels:
                    is_idle = number in sentinels and number not in roots
                    stale += [(number, key)] * (
                        is_idle or self._is_stale(state, number, value.block, key == back)
                    )
        for number, key in stale:
            state.writable(number).cells[key] = None

    def _is_stale(self, state: State, holder: int, target: int, is_back: bool) -> bool:
        block = state.blocks[target]
        if isinstance(block, PredicateInstance):
            return holder not in block.arguments
        if not block.alive or not self.is_node(block):
            return not block.alive
        assert block.type is not None
        answers = [
            block.cells.get(key)
            for key in (self._children[block.type] if is_back else [self._back_key(block)])
        ]
        return not any(isinstance(each, Pointer) and each.block == holder for each in answers)

    def _sentinels(self, state: State) -> list[Pointer]:
        """A new one shows itself when all links of a node lead to it."""
        found = sentinels_in(state)
        for block in state.blocks.values():
            links = [block.cells.get(key) for key in self._children.get(block.type, [])] if block.type else []
            first = links[0] if len(links) > 1 else None
            if isinstance(first, Pointer) and 0 <= first.offset < _FARTHEST_SENTINEL:
                is_shared = all(is_same(link, Pointer(first.block, first.offset)) for link in links)
                found += [first] * (is_shared and not any(is_same(first, known) for known in found))
        return [each for each in found if not isinstance(state.blocks[each.block], PredicateInstance)]

    def _hide_sentinel(self, state: State, number: int, sentinels: list[Pointer]) -> None:
        block = state.blocks[number]
        keys = self.measure.keys(block.type)
        linked = [each for each in sentinels if any(is_same(block.cells.get(key), each) for key in keys)]
        own = null_of(block) or (linked[0] if linked else sentinels[0] if len(sentinels) == 1 else None)
        hide(state, number, keys, own)

    def write(self, state: State, pinned: list[int]) -> None:
        """Before a state is folded."""
        cells = [
            n for n, block in state.blocks.items() if block.alive and not isinstance(block, PredicateInstance)
        ]
        sentinels = self._sentinels(state)
        pinned = pinned + [each.block for each in sentinels]
        nodes = [n for n in cells if self.is_node(state.blocks[n]) and all(n != s.block for s in sentinels)]
        for number in nodes if sentinels else []:
            self._hide_sentinel(state, number, sentinels)
        links = {n: self._links(state, n) for n in nodes}
        held = self.anchors(state.blocks)
        settled = held | {n for n in cells if (_ANCHORED, n) in state.derived}
        for number in [each.block for each in sentinels if each.block not in settled]:
            state.derived[LEVEL, number] = _ZERO
        below = held | {target for own in links.values() for _, target in own}
        for number in _named_by_others(state, cells, links):
            may_be_sentinel = all(target in (-1, number) for _, target in links.get(number, []))
            pinned += [number] * (number in below or may_be_sentinel or self.measure.kind == HEIGHT)
        options: dict[int, list[Linear]] = {}
        for number in links:
            self._find_options(state, number, links, settled, options)
        for number in [*[n for n in links if n not in below or n in settled], *links]:
            self._choose(state, number, None, links, options)
        irregular = 0
        for number in cells:
            is_regular = number not in links or self._write_node(state, number, links[number])
            is_leaf = any(number == each.block for each in sentinels)
            irregular += not is_regular and number not in pinned
            if (number in pinned or not is_regular) and (number in links or number in settled or is_leaf):
                state.writable(number).cells[OWN_LEVEL] = self.level(state, number)
            if (_ANCHORED, number) in state.derived and number in pinned:
                state.writable(number).cells[_ANCHORED] = 1
        for number in [n for n in cells if n in pinned or OWN_LEVEL in state.blocks[n].cells]:
            self._write_targets(state, number)
        if irregular > _MOST_IRREGULAR:
            raise Unbounded("no measure was found by which this tree is balanced")

    def _links(self, state: State, number: int) -> list[tuple[int, int]]:
        block, found = state.blocks[number], []
        assert block.type is not None
        for key in [] if has_rows(block) else self._children.get(block.type, []):
            target = block.content(key)
            if isinstance(target, Pointer) and state.blocks[target.block].alive:
                found.append((key, target.block))
            elif _is_null(target):
                found.append((key, -1))
        return found

    def _find_options(
        self, state: State, number: int, links: _Links, settled: set[int], options: dict[int, list[Linear]]
    ) -> list[Linear]:
        """The levels that suit a node. Where black heights differ, it may side with either child."""
        if number not in options:
            options[number] = [_ZERO if number < 0 else self.level(state, number)]
            if number in links and number not in settled:
                below = [
                    self._find_options(state, each, links, settled, options) for _, each in links[number]
                ]
                options[number] = self._measured(state, state.blocks[number], below or [[_ZERO]])
        return options[number]

    def _measured(self, state: State, block: Block, below: list[list[Linear]]) -> list[Linear]:
        measure, numbers = self.measure, state.numbers
        member = block.content(measure.key + measure.shift(block.type)) if measure.key >= 0 else None
        if measure.kind == STORED and isinstance(member, (int, Linear)):
            level = numbers.resolve(linear(member).shifted(measure.value))
            if numbers.range(level)[0] >= 0:
                return [level]
        bases = [level for own in below for level in own]
        if measure.kind == BLACK:
            bases = [each for each in below[0] if all(_is_among(state, each, own) for own in below)] or bases
        sign, best = -1 if measure.kind == BLACK else 1, bases[0]
        for level in bases[1:]:
            best = level if numbers.range(level.plus(best, -1).times(sign))[0] >= 0 else best
        weight = self._weight(state, block)
        return [
            each.shifted(weight)
            for each in ([best, *bases][:_MOST_OPTIONS] if measure.kind == BLACK else [best])
        ]

    def _choose(
        self,
        state: State,
        number: int,
        wanted: Linear | None,
        links: _Links,
        options: dict[int, list[Linear]],
    ) -> None:
        own = options.pop(number, [])
        if own and number in links:
            level = wanted if wanted is not None and _is_among(state, wanted, own) else own[0]
            state.derived[LEVEL, number] = Linear(level.terms, level.constant, True)
            for _, target in links[number]:
                self._choose(
                    state, target, level.shifted(-self._weight(state, state.blocks[number])), links, options
                )

    def _weight(self, state: State, block: Block) -> int:
        measure = self.measure
        if measure.kind != BLACK:
            return 1
        member = block.content(measure.key + measure.shift(block.type))
        colour = _constant(state, member.distance() if isinstance(member, Pointer) else member)
        return int((colour & 1 if colour is not None and measure.is_bit else colour) == measure.value)

    def _write_node(self, state: State, number: int, links: list[tuple[int, int]]) -> bool:
        """Gives whether it is regular."""
        block, level = state.writable(number), self.level(state, number)
        drops: list[tuple[int, int]] = []
        for key, target in links:
            drop = level if target < 0 else level.plus(self.level(state, target), -1)
            low, high = state.numbers.range(drop)
            drops.append((low, high))
            if low >= -_STEEPEST and high <= _STEEPEST:
                block.cells[ghost_key(DROP, key)] = _code(low, high)
        is_regular = not drops or self._are_regular(drops, self._weight(state, block))
        own = self.measure.key + self.measure.shift(block.type)
        tagged = block.cells.get(own) if self.measure.is_bit else None
        if isinstance(tagged, Pointer) and (bits := (_constant(state, tagged.distance()) or 0) & 3):
            block.cells[_TAG] = bits
            self._tag(block, -bits)
        for key, value in list(block.cells.items()):
            if key == own and self.measure.kind == STORED and isinstance(value, (int, Linear)):
                is_regular = _write_height(state, block, key, level) == self.measure.value and is_regular
            elif key >= 0 and isinstance(value, Linear):
                _forget_payload(state, block, key, value)
        return is_regular

    def _are_regular(self, drops: list[tuple[int, int]], weight: int) -> bool:
        least, most = min([low for low, _ in drops]), max([high for _, high in drops])
        if self.measure.kind == BLACK:
            return least == most == weight
        return most <= 2 and (least >= 0 if self.measure.kind == STORED else least == 1 and (1, 1) in drops)

    def _write_targets(self, state: State, number: int) -> None:
        """Where no drop says it, as in the field that holds a root, the level of a predicate is a number."""
        for key, value in list(state.blocks[number].cells.items()):
            if key >= 0 and isinstance(value, Pointer) and (LEVEL, value.block) in state.derived:
                is_folded = OWN_LEVEL not in state.blocks[value.block].cells
                is_back = self._orientation.leads_back(state.blocks[number].size, key)
                if is_folded and not is_back and ghost_key(DROP, key) not in state.blocks[number].cells:
                    state.writable(number).cells[ghost_key(LEVEL, key)] = self.level(state, value.block)


def _write_height(state: State, block: Block, key: int, level: Linear) -> int | None:
    """Puts the gap between the level and a stored height in the height's place, and gives it."""
    height = linear(block.cells[key])
    gap = _constant(state, level.plus(height, -1))
    if gap is None or abs(gap) > _STEEPEST or has_overflowed(state.numbers, height, key):
        return None
    block.cells[ghost_key(DROP, key)], block.cells[key] = _code(gap, gap), None
    return gap


def _forget_payload(state: State, block: Block, key: int, value: Linear) -> None:
    """Keys have no bearing on balance."""
    constant = _constant(state, value)
    if constant is not None and abs(constant) <= _SMALL:
        block.cells[key] = constant
    elif not has_overflowed(state.numbers, value, key):
        block.cells[key] = None


def _code(low: int, high: int) -> int:
    return (low + _STEEPEST) * 16 + high + _STEEPEST


def _is_null(value: object) -> bool:
    return isinstance(value, int) and value == 0


def _constant(state: State, value: object) -> int | None:
    if not isinstance(value, (int, Linear)):
        return None
    low, high = state.numbers.range(state.numbers.resolve(linear(value)))
    return low if low == high else None


def _is_among(state: State, level: Linear, levels: list[Linear]) -> bool:
    return any(_constant(state, level.plus(each, -1)) == 0 for each in levels)


def _named_by_others(state: State, cells: list[int], nodes: _Links) -> list[int]:
    """Such a node cannot join its parent's predicate, and folded alone it would lose how the two agree."""
    values = [value for n in cells if n not in nodes for value in state.blocks[n].cells.values()]
    return [value.block for value in values if isinstance(value, Pointer)]


def _dropped_into(rule: Rule) -> list[int]:
    """The variables of the targets of its drops."""
    data = dict(rule.content.data)
    return [variable for key, variable, _ in rule.links if key >= 0 and ghost_key(DROP, key) in data]


def _goes_down(rule: Rule, may_leave: bool) -> bool:
    """Whether it has a drop into a child, which may be NULL. If it `may_leave`, an in parameter will do."""
    below = [child[0] for child in rule.children]
    outer = [place + 1 for place, code in enumerate(rule.signature) if may_leave and not code & 1]
    return any(variable in below or variable in outer for variable in _dropped_into(rule))
