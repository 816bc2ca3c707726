# compiled: sl
"""Abstraction: every cell that no variable points to goes into a predicate, and neighbours merge.

Cells merge along a spanning forest that follows forward pointers first. A predicate moves into its
parent there when only the parent, or a successor's back link, points to its root.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.sl.data import (
    ANY_ORDER,
    EQUAL,
    describe,
    has_overflowed,
    label_key,
    order_of,
    outward,
)
from heapwright.engines.sl.extremes import BETWEEN, include, is_unconstrained
from heapwright.engines.sl.garbage import root_blocks, targets
from heapwright.engines.sl.heights import OWN_LEVEL, Heights
from heapwright.engines.sl.precision import Precision
from heapwright.engines.sl.predicates import PredicateInstance, Predicates
from heapwright.engines.sl.rows import has_rows
from heapwright.engines.sl.rules import (
    DEAD_ELEMENT,
    DEAD_HEAP,
    DEAD_STACK,
    IN_ARRAY,
    Child,
    Content,
    Edges,
    Grammar,
    Link,
    add_edge,
    add_edges,
    edge,
    is_real,
    provided_by,
)
from heapwright.engines.sl.sentinels import NULL_MEANS, child_arguments
from heapwright.engines.sl.spanning import Orientation, Spanning
from heapwright.engines.sl.surgery import merged_parameters
from heapwright.forms.commands import HEAP, Allocate
from heapwright.forms.expressions import Constant
from heapwright.numeric.linear import INFINITY, Linear
from heapwright.result import GaveUp
from heapwright.semantics.memory import (
    ALPHABET,
    ELEMENT,
    FIRST_ZERO,
    LEVEL,
    LINK_BOUNDS,
    LITERAL,
    ROOM,
    SOME_ZERO,
    TALLY,
    UNMARKED,
    UNWRITTEN,
    Block,
    Pointer,
    State,
    ghost_key,
    ghost_kind,
    key_range,
    key_size,
)
from heapwright.semantics.symbolic import beyond, linear

_ENDED: Final = {HEAP: DEAD_HEAP, ELEMENT: DEAD_ELEMENT}
_MOST_LINKS: Final = 8
_LARGEST_CELL: Final = 56
_MOST_PARAMETERS: Final = 4
_DEEPEST_CONTAINER: Final = 4


class Folder:
    def __init__(
        self, book: Predicates, precision: Precision, orientation: Orientation, pointer_size: int, ghost: int
    ) -> None:
        self._book = book
        self._ghost = ghost
        self.precision = precision
        self._orientation = orientation
        self._pointer_size = pointer_size
        self.heights: Heights | None = None
        self._cells: dict[object, tuple[Grammar, tuple[int, ...]]] = {}

    def fold(self, state: State, kept: list[int] | None = None) -> None:
        pinned = self.pinned(state)
        pinned += [number for number in kept or () if number not in pinned]
        self._orientation.learn(state.blocks)
        _part_dangling(state, pinned)
        is_lazy = not self.precision.keeps_data
        loose = [
            number
            for number, block in state.blocks.items()
            if not isinstance(block, PredicateInstance)
            and (number not in pinned or ((is_lazy or self._is_tree_node(block)) and _is_plain(state, block)))
        ]
        self._book.has_saturated |= not is_lazy and any(number in pinned for number in loose)
        if self.precision.ordered and loose:
            self._label(state, pinned)
        for number in loose:
            self._instance_for(state, number, number in pinned)
        if len(state.blocks) > len(pinned):
            self._merge(state, pinned)

    def _is_tree_node(self, block: Block) -> bool:
        """Where trees are saturated, what kind of node a variable points to does not tell states apart."""
        return (
            self._book.saturates
            and block.type is not None
            and self._orientation.branches(block.size)
            and not has_rows(block)
        )

    def pinned(self, state: State, with_rows: bool = True) -> list[int]:
        pinned = root_blocks(state)
        for number, block in state.blocks.items():
            if isinstance(block, PredicateInstance):
                continue
            pointers = [value for value in block.cells.values() if isinstance(value, Pointer)]
            if self.precision.has_segments and with_rows and has_rows(block):
                pinned += [number] + [
                    v.block for k, v in block.cells.items() if k < 0 and isinstance(v, Pointer)
                ]
            elif (
                self.precision.has_segments
                and with_rows
                and any(has_rows(state.blocks[p.block]) for p in pointers)
            ):
                pinned.append(number)  # Its members may count the elements.
            if (block.storage == ELEMENT and block.alive) or OWN_LEVEL in block.cells:
                pinned.append(number)
            elif block.storage != HEAP and block.alive:
                pinned.append(number)
                if self.precision.keeps_data:
                    pinned += [
                        p.block for p in pointers if self._is_header(state, block, state.blocks[p.block])
                    ]
            elif len(pointers) > _MOST_LINKS and not has_rows(block):
                pinned.append(number)
            for pointer in pointers:
                if pointer.index is not None and state.numbers.resolve(pointer.index).terms:
                    pinned += [number, pointer.block]
        if self.precision.has_segments:
            for number in dict.fromkeys(pinned):
                _pin_containers(state, [number], pinned)
            return list(dict.fromkeys(pinned))
        for number in pinned.copy() if self.precision.keeps_data else []:
            # The size of an array must stay related to the numbers in its header.
            header = state.blocks[number]
            if any(isinstance(value, Linear) for value in header.cells.values()):
                pinned += [target for target in targets(header) if has_computed_size(state.blocks[target])]
        return list(dict.fromkeys(pinned))

    def _is_header(self, state: State, variable: Block, target: Block) -> bool:
        """Whether the numbers in a block that a variable in memory points to are worth keeping exactly."""
        if isinstance(target, PredicateInstance) or (self.heights and self.heights.is_node(target)):
            return False
        counts = any(isinstance(value, Linear) and value.computed for value in target.cells.values())
        return counts or isinstance(target.size, Linear) or variable.size == self._pointer_size

    def _label(self, state: State, pinned: list[int]) -> None:
        for number, block in list(state.blocks.items()):
            for link, value in list(block.cells.items()):
                if (
                    link >= 0
                    and isinstance(value, Pointer)
                    and not (number in pinned and value.block in pinned)
                ):
                    for index, key in enumerate(self.precision.ordered):
                        order = self._order(
                            state, block.cells.get(key), state.blocks[value.block].cells.get(key)
                        )
                        if order != ANY_ORDER:
                            state.writable(number).cells[label_key(link, index)] = order

    def _order(self, state: State, left: object, right: object) -> int:
        if not isinstance(left, (int, Linear)) or not isinstance(right, (int, Linear)):
            return ANY_ORDER
        order = order_of(state.numbers, linear(left), linear(right))
        return order if self.precision.is_finest else order | EQUAL

    # One cell

    def _content(self, state: State, block: Block, site: object, data: list[tuple[int, object]]) -> Content:
        precision = self.precision
        described: list[tuple[int, object]] = []
        numbers: list[tuple[int, Linear]] = []
        blurred = self._counters_of(block)
        for key, value in [each for each in data if each[0] not in blurred]:
            if ghost_kind(key) in (FIRST_ZERO, SOME_ZERO, TALLY, UNMARKED, ALPHABET, ROOM, LEVEL):
                continue
            datum = self._datum(state, key, value) if isinstance(value, Linear) else value
            if not precision.classifies_data and (block.type, key) in precision.survey.crowded:
                datum = None if isinstance(datum, int) else datum
            if precision.relates_data and key >= 0 and isinstance(value, (int, Linear)) and key_range(key)[0]:
                numbers.append((key, linear(value)))
            if key < 0 or not is_fill(block, datum):
                described.append((key, datum))
        if blurred:
            described += [(key, (*beyond(key_size(key)), (), True) if key & 1 else None) for key in blurred]
            described.sort(key=_key)
        orders = [
            (key, other, self._order(state, value, later))
            for index, (key, value) in enumerate(numbers[:4])
            for other, later in numbers[index + 1 : 4]
            if value.terms and later.terms
        ]
        size: object = block.size
        if precision.has_segments and has_computed_size(block):
            low, high = state.numbers.range(state.numbers.resolve(linear(size)))
            least = outward(low, low, precision.survey.least_sizes, (0, INFINITY))[0]
            most = outward(high, high, precision.survey.most_sizes, (0, 1 << 8 * self._pointer_size - 1))[1]
            size = (least, most, (), True)
        elif isinstance(size, Linear):
            known_size = state.numbers.resolve(size)
            limits = (-1, 1 << 8 * self._pointer_size - 1)
            size = (
                describe(state.numbers, known_size, precision.survey.thresholds, limits)
                if known_size.terms
                else known_size.constant
            )
        if block.storage == ELEMENT and isinstance(size, int):
            size = IN_ARRAY - size
        known = tuple([order for order in orders if order[2] != ANY_ORDER])
        return self._book.content(
            Content(
                size if block.alive else _ENDED.get(block.storage, DEAD_STACK),
                block.type,
                block.alive,
                block.fill,
                site,
                tuple(described),
                known,
            )
        )

    def _counters_of(self, block: Block) -> list[int]:
        """In a node of a saturated tree, such as its size. They would only multiply its rules."""
        if block.type is None or not self._is_tree_node(block):
            return []
        keys = [
            key
            for key in self.precision.survey.number_keys(block.type)
            if (block.type, key) in self.precision.survey.sums
        ]
        keys = [
            key
            for key in keys
            if isinstance(block.content(key), (int, Linear))
            or (key in block.cells and block.cells[key] is None)
        ]
        self._book.has_saturated |= bool(keys)
        return keys

    def _datum(self, state: State, key: int, value: Linear) -> object:
        value = state.numbers.resolve(value)
        if not value.terms and (not value.computed or abs(value.constant) < self.precision.exact_up_to):
            return value.constant
        if has_overflowed(state.numbers, value, key):
            low, high = beyond(key_size(key))
            return (low, high, (), True)
        if self.precision.classifies_data:
            return describe(state.numbers, value, self.precision.survey.thresholds, key_range(key))
        if not self.precision.bounds_data or is_unconstrained(state.numbers, value, key):
            return None
        include(state, self._ghost, key, value)
        return BETWEEN

    def _instance_for(self, state: State, number: int, is_pinned: bool) -> None:
        """The predicate of one cell. Optional predicates below it go in at once, as alternatives.

        A node of a balanced tree has one rule whether or not its children are NULL, as its drops tell.
        """
        block = state.blocks[number]
        names = [number]
        links: list[Link] = []
        data: list[tuple[int, object]] = []
        optional: list[tuple[Link, Grammar]] = []
        counts = [Linear((), 0, True) for _ in self.precision.counted]
        nulls_apart = self.heights is None or not self.heights.is_node(block)
        children = [] if self.heights is None else self.heights.null_children(block)
        for key in sorted(block.cells):
            value = block.cells[key]
            if children and any(key == link[0] for link, _ in children):
                continue
            if not isinstance(value, Pointer):
                data.append((key, value))
                continue
            target = state.blocks[value.block]
            offset = state.numbers.resolve(linear(value.distance())).constant
            if target.storage == LITERAL:
                data.append((key, (value.block, offset)))
            elif isinstance(target, PredicateInstance) and target.is_optional:
                link = (key, -1 - key, offset)
                if nulls_apart:
                    optional.append((link, target.grammar))
                else:
                    null = self._book.null(target.grammar.signature)
                    children.append((link, self._book.union(target.grammar, null)))
                counts = [count.plus(target.counts[index]) for index, count in enumerate(counts)]
                del state.blocks[value.block]
            else:
                if value.block not in names:
                    names.append(value.block)
                links.append((key, names.index(value.block), offset))
                if value.bounds is not None and key >= 0:
                    data.append((ghost_key(LINK_BOUNDS, key), value.bounds))
        # One content for each choice of the optional predicates that are absent.
        contents = []
        site: object = is_pinned  # A cell that is being worked on is unlike the others.
        if self.precision.is_finest and state.frames:
            site = state.frames[-1].flow.code[state.frames[-1].index]
        for absent in range(1 << len(optional)):
            nulls: list[tuple[int, object]] = [
                (link[0], 0) for i, (link, _) in enumerate(optional) if absent >> i & 1
            ]
            contents.append(
                self._content(state, block, site, sorted(data + nulls, key=_key) if nulls else data)
            )
        counts = [count.shifted(self.precision.counts(contents[0], i)) for i, count in enumerate(counts)]
        for index in self.precision.marks:
            if len({self.precision.counts(content, index) for content in contents}) > 1:
                raise GaveUp("a mark that is counted lies where a link does")
        about = (tuple(contents), tuple(links), tuple(optional), tuple(children))
        known = self._cells.get(about)
        if known is None:
            known = self._cells[about] = self._cell_grammar(contents, links, optional, children)
        state.blocks[number] = PredicateInstance(
            known[0], number, tuple([names[name] for name in known[1]]), counts
        )

    def closed(self, state: State, element: int) -> Grammar:
        """Takes an element out of the state, with the closed predicates that it alone points to."""
        self._instance_for(state, element, False)
        host = state.blocks.pop(element)
        assert isinstance(host, PredicateInstance)
        for number in host.arguments:
            guest = state.blocks.pop(number)
            assert isinstance(guest, PredicateInstance)
            host = self._book.plug(host, guest, set())
        return host.grammar

    def _cell_grammar(
        self,
        contents: list[Content],
        links: list[Link],
        optional: list[tuple[Link, Grammar]],
        others: list[tuple[Link, Grammar]],
    ) -> tuple[Grammar, tuple[int, ...]]:
        sentinel = next((name for key, name, _ in links if key == NULL_MEANS), -1)
        first: set[int] = set()
        edges: Edges = {}
        arguments: tuple[int, ...] = ()
        for absent, content in enumerate(contents):
            present = [entry for index, entry in enumerate(optional) if not absent >> index & 1] + others
            children: list[Child] = [
                (link[1], child_arguments(grammar.signature, 0, sentinel), grammar.signature)
                for link, grammar in present
            ]
            closed = self._book.close(
                content, 0, sorted(links + [link for link, _ in present]), children, set()
            )
            for index, place in enumerate(closed.places):
                add_edges(edges, present[index][1].edges)
                add_edge(edges, edge(closed.rule.id, place), present[index][1].first)
            first.add(closed.rule.id)
            arguments = closed.arguments
        return self._book.grammar(frozenset(first), edges), arguments

    # Merging

    def _merge(self, state: State, pinned: list[int]) -> None:
        blocks = state.blocks
        spanning = Spanning(blocks, pinned, self._orientation)
        parents = spanning.parents
        referrers: dict[int, set[int]] = {number: set() for number in blocks}
        for number in pinned:
            referrers[number].add(-1)
        for number, block in blocks.items():
            if not isinstance(block, PredicateInstance) or block.root == number:
                for target in targets(block):
                    if blocks[target] is not block:
                        referrers[target].add(number)
        waiting = [number for number in reversed(spanning.order) if number in parents]
        while waiting:
            left = [number for number in waiting if not self._try_merge(blocks, number, parents, referrers)]
            waiting = left if len(left) < len(waiting) else []

    def _try_merge(
        self, blocks: dict[int, Block], root: int, parents: dict[int, int], referrers: dict[int, set[int]]
    ) -> bool:
        guest, host = blocks[root], blocks[parents[root]]
        if (
            not isinstance(guest, PredicateInstance)
            or not isinstance(host, PredicateInstance)
            or guest is host
        ):
            return False
        if root not in host.arguments or not is_real(host.grammar.signature[host.arguments.index(root)]):
            return False
        both = {host.root, root}
        successors = {_owner(blocks, number) for number in guest.arguments}
        if not referrers[root] <= both | successors:
            return False
        inside = provided_by(host.child())[1:] + provided_by(guest.child())
        visible = {number for number in inside if not referrers[number] <= both}
        _, signature = merged_parameters(host.child(), guest.child(), visible)
        if len([code for code in signature if is_real(code)]) > _MOST_PARAMETERS or len(visible) > 2:
            return False
        merged = self._book.plug(host, guest, visible)
        for number in guest.arguments:
            referrers[number].discard(root)
            referrers[number].add(host.root)
        for number in inside:
            del blocks[number]
        merged.enter(blocks)
        for child, parent in parents.items():
            if parent == root:
                parents[child] = host.root
        return True


def _pin_containers(state: State, path: list[int], pinned: list[int]) -> None:
    """The size of an array must stay related to the numbers in its header, and in the header's holder."""
    holder = state.blocks[path[-1]]
    if isinstance(holder, PredicateInstance) or holder.storage == ELEMENT or len(path) > _DEEPEST_CONTAINER:
        return
    for number in targets(holder):
        block = state.blocks[number]
        if isinstance(block, PredicateInstance) or not block.alive or block.storage != HEAP or number in path:
            continue
        if (
            has_computed_size(block) or has_rows(block)
            if block.type is None
            else not block.type.reaches_itself()
        ):
            is_chain = block.type is None and holder.type is None and holder.storage == HEAP
            if not is_chain:
                pinned.append(number)
                _pin_containers(state, [*path, number], pinned)


def has_computed_size(block: Block) -> bool:
    """Whether it is a live block of no known type, whose size is not written in the program."""
    if isinstance(block, PredicateInstance) or not block.alive or block.type is not None:
        return False
    return isinstance(block.size, Linear) or (
        isinstance(block.origin, Allocate) and not isinstance(block.origin.size, Constant)
    )


def is_array(block: Block) -> bool:
    """Whether it has a computed size, and nothing else is known of it."""
    return has_computed_size(block) and (
        isinstance(block.size, Linear) or (block.fill == UNWRITTEN and not block.cells)
    )


def _is_plain(state: State, block: Block) -> bool:
    """Whether a block that a variable points to loses nothing but data when it is folded."""
    if (
        not block.alive
        or block.storage != HEAP
        or not isinstance(block.size, int)
        or block.size > _LARGEST_CELL
    ):
        return False
    pointers = [value for value in block.cells.values() if isinstance(value, Pointer)]
    return len(pointers) <= _MOST_LINKS and all(pointer.index is None for pointer in pointers)


def _part_dangling(state: State, pinned: list[int]) -> None:
    """Gives each holder its own copy of a dead block. Folded, any two such may be at one address."""
    dead = {number for number, block in state.blocks.items() if not block.alive and number not in pinned}
    for number, block in list(state.blocks.items()) if dead else []:
        if isinstance(block, PredicateInstance):
            if number == block.root and not dead.isdisjoint(block.arguments):
                arguments = tuple(
                    [state.add(state.blocks[n].copy()) if n in dead else n for n in block.arguments]
                )
                PredicateInstance(block.grammar, number, arguments, block.counts).enter(state.blocks)
            continue
        for key, value in list(block.cells.items()):
            if isinstance(value, Pointer) and value.block in dead:
                state.writable(number).cells[key] = Pointer(state.add(state.blocks[value.block].copy()), 0)
    for number in dead:
        del state.blocks[number]


def _owner(blocks: dict[int, Block], number: int) -> int:
    block = blocks[number]
    return block.root if isinstance(block, PredicateInstance) else number


def _key(cell: tuple[int, object]) -> int:
    return cell[0]


def is_fill(block: Block, value: object) -> bool:
    """Whether a cell with this value says no more than the block does without it."""
    return (
        block.fill == UNWRITTEN
        if value is None
        else block.fill == 0 and isinstance(value, int) and value == 0
    )
