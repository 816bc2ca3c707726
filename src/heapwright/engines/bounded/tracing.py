# compiled: tracing
"""A concrete run whose inputs are symbolic too, so that it can tell how to change them to get further.

For each test of an input it offers the frontier a value that takes the other way, and still all the earlier
ones. Where a counter nears a limit or a buffer fills, it offers the text with so many more rounds of its
loop. Nothing here decides a verdict: a trace that is lost only costs a chance.
"""

from __future__ import annotations

from typing import Final
from zlib import crc32

from heapwright.budget import Budget
from heapwright.engines.bounded.frontier import AGAIN, NEW, NEW_HERE, Context, Frontier, Goal, Site
from heapwright.engines.bounded.traced import Traced
from heapwright.engines.bounded.unknowns import (
    BYTE,
    DECIMAL,
    FILLER,
    GAP,
    LENGTH,
    LONGEST_TEXT,
    NUMBER,
    Edit,
    Table,
    Unknown,
    distinct,
)
from heapwright.forms.commands import Branch, Command, Intrinsic
from heapwright.forms.expressions import Binary
from heapwright.forms.program import Function, Program
from heapwright.forms.types import Type
from heapwright.result import Position
from heapwright.semantics.memory import NO_END, Pointer, State, cell_key, key_of
from heapwright.semantics.replay import INPUT_FUNCTION
from heapwright.semantics.supply import Supplied

#: Of a longer text, only so many bytes at each end are traced.
_TRACED_ENDS: Final = 48
_DEEPEST_TABLE: Final = 6
_MOST_TABLES: Final = 32  #: that one command makes
_MOST_MASKS: Final = 1000  #: of one table
_FEW_BYTES: Final = 12
_FEW_OF_A_CLASS: Final = 8
_MANY_OF_A_CLASS: Final = 24
_CHEAP_TEXT: Final = 300
_LEAST_KEYS: Final = 100
_MOST_KEYS: Final = 2000  #: in bytes
_COMPARISONS: Final = ("strcmp", "strncmp", "strcasecmp", "strncasecmp", "memcmp", "strstr", "strcasestr")
_REFUSALS: Final = ((INPUT_FUNCTION + "file_more", 0), (INPUT_FUNCTION + "file_mismatch", 1))
_LONGEST_WORD: Final = 40
_MOST_TAILS: Final = 3
_LONGEST_TAIL: Final = 12
_NO_CONSTANT: Final = 256
_MIRRORED: Final = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_runs = [0]


def traced(value: int, unknown: Unknown, table: Table) -> object:
    number = Traced(value)
    number.unknown, number.table = unknown, table
    return number


class Tracer(Supplied):
    """`origin` goes into each edit. `conclude` must follow the run."""

    def __init__(self, program: Program, budget: Budget, frontier: Frontier, origin: object) -> None:
        super().__init__(program, budget)
        self.frontier = frontier
        self.origin = origin
        self._watch = frontier.domains.watch
        self._muted = NO_END  # the depth of a comparison with a word, whose bytes need no goals of their own
        self.outcomes: set[tuple[Branch, bool]] = set()  #: in the user's code
        self.distances: dict[Branch, int] = {}  #: between the operands of each test, when it was last met
        _runs[0] += 1
        self._number = _runs[0]
        self._contexts: list[Context] = []  # of each frame
        self._sites: list[Site] = []
        self._latest: Unknown | None = None  # the byte that was last tested
        self._last_sites: list[Site] = []  # where that was
        self._again: list[tuple[Goal, Unknown, int]] = []  # goals that were met before, and how to meet them
        self._indexed: tuple[Pointer, int, Traced] | None = None  # with the offset that was indexed

    # Inputs

    def text_cells(self, source: object, text: bytes, is_terminated: bool) -> list[object]:
        """As signed characters."""
        cells: list[object] = []
        for position in range(len(text) + is_terminated):
            cells.append(self._byte_of(source, text, position, self.frontier.domains.signed))
        return cells

    def _byte_of(self, source: object, text: bytes, position: int, table: Table) -> object:
        byte = text[position] if position < len(text) else 0
        if _TRACED_ENDS <= position < len(text) - _TRACED_ENDS:
            return table.values[byte]
        unknown = Unknown(BYTE if position < len(text) else GAP, source, text, position, byte)
        return traced(table.values[byte], unknown, table)

    def number_input(self, source: object, value: int, low: int, high: int) -> object:
        unknown = Unknown(NUMBER, source, b"", 0, value)
        unknown.possible = self.frontier.domains.between(low, high)
        return traced(value, unknown, self.frontier.domains.numbers)

    def between(self, state: State, command: Intrinsic, low: object, high: object) -> object:
        earlier, value, domains = (
            self.asked,
            super().between(state, command, low, high),
            self.frontier.domains,
        )
        asked = self.asked
        if not isinstance(value, int) or not isinstance(low, int) or not isinstance(high, int):
            return value
        if command.source == "argc":
            return self.number_input("argc", value, low, min(high, 8))
        if asked is None or asked is earlier or asked.start == asked.end or low == high:
            return value
        if command.source == "file_byte":
            table = domains.signed if low < -ord("a") else domains.unsigned
            byte = self._byte_of(asked.source, asked.text, asked.start, table)
            return self.calculate(state, "-", byte, ord("a"), self.offset_type)
        unknown = Unknown(DECIMAL, asked.source, asked.text, asked.start, value)
        unknown.end, unknown.possible = asked.end, domains.between(low, high)
        self._follow(self._site(state, _NO_CONSTANT), unknown)
        return traced(value, unknown, domains.numbers)

    def take(self, source: str, place: Position) -> int:
        """Where a file ends, or has no number, one more byte may lead on."""
        answer, asked = super().take(source, place), self.asked
        if asked is not None and (source, answer) in _REFUSALS:
            site = self._site(self.state, _NO_CONSTANT)
            gap = Unknown(GAP, asked.source, asked.text, asked.start, 0)
            if site.goal(True).wants(asked.text):
                self.frontier.offer(site.goal(True), [self._edit(gap, gap.position, gap.position, b"1")])
        return answer

    def choose_pending(self, state: State, number: int, offset: int, size: int, signed: bool) -> None:
        cells = state.blocks[number].cells
        known = [key for key in [cell_key(offset + at, 1, signed) for at in range(size)] if key in cells]
        super().choose_pending(state, number, offset, size, signed)
        source, block = self.texts[number][0] if number in self.texts else "", state.writable(number)
        if source in self.arguments_given and source != "argv[0]":
            text, domains = self.arguments_given[source], self.frontier.domains
            for position in range(offset, min(offset + size, len(text) + 1)):
                key = cell_key(position, 1, signed)
                if key in block.cells and key not in known:
                    table = domains.signed if signed else domains.unsigned
                    block.cells[key] = self._byte_of(source, text, position, table)

    def length(self, state: State, address: object, most: object) -> object:
        count = super().length(state, address, most)
        if not isinstance(address, Pointer) or not isinstance(count, int) or count == most:
            return count
        if address.block in self.texts:
            self.choose_pending(state, address.block, address.offset + count, 1, True)
        zero = state.blocks[address.block].cells.get(cell_key(address.offset + count, 1, True))
        if not isinstance(zero, Traced) or zero.unknown.kind != GAP or count > zero.unknown.position:
            return count
        gap, domains = zero.unknown, self.frontier.domains
        unknown = Unknown(LENGTH, gap.source, gap.text, gap.position, count)
        unknown.possible = domains.between(0, LONGEST_TEXT)
        return traced(count, unknown, domains.numbers)

    # What is computed from them

    def calculate(self, state: State, operator: str, left: object, right: object, type: Type) -> object:
        return self._carried(
            state, super().calculate(state, operator, left, right, type), operator, left, right, type
        )

    def signed(self, state: State, operator: str, left: object, right: object, type: Type) -> object:
        return self._carried(
            state, super().signed(state, operator, left, right, type), operator, left, right, type
        )

    def narrow(self, state: State, number: object, type: Type) -> object:
        if _is_traced(number):
            table = _table_of(number)
            if type.lowest <= table.low and table.high <= type.highest:
                return number
            return self._carried(state, super().narrow(state, number, type), "+", number, 0, type)
        return super().narrow(state, number, type)

    def _carried(
        self, state: State, result: object, operator: str, left: object, right: object, type: Type
    ) -> object:
        is_left = _is_traced(left)
        if not is_left and not _is_traced(right):
            return result
        if is_left and _is_traced(right) and _table_of(right).depth < _table_of(left).depth:
            is_left = False
        if not is_left and operator in ("/", "%", "<<", ">>"):
            return result
        source, other = (left, right) if is_left else (right, left)
        if not isinstance(result, int) or not isinstance(other, int):
            return result
        table = _table_of(source)
        derived = table.derived.get((operator, other, is_left, type.highest))
        if derived is None:
            if table.depth >= _DEEPEST_TABLE or not self._may_make_table(state):
                return result
            derived = table.derive(operator, other, is_left, type)
        return traced(result, _unknown_of(source), derived)

    def _may_make_table(self, state: State) -> bool:
        """A hash would make a new one at each round."""
        made, command = self.frontier.tables, _command(state)
        made[command] = made.get(command, 0) + 1
        self.budget.spend(100 * (made[command] <= _MOST_TABLES))
        return made[command] <= _MOST_TABLES

    def operate(self, state: State, operator: str, left: object, right: object, type: Type) -> object:
        result = super().operate(state, operator, left, right, type)
        if (
            isinstance(left, Pointer)
            and isinstance(result, Pointer)
            and _is_traced(right)
            and operator == "+"
        ):
            assert isinstance(right, Traced)
            self._indexed = (result, left.offset, right)
        return result

    def load(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        """An entry of a constant table, such as the class of a character, is computed from its index."""
        value, indexed = super().load(state, pointer, offset, type), self._indexed
        if indexed is None or indexed[0] is not pointer or pointer.block >= self.globals or _is_traced(value):
            return value
        table, start = indexed[2].table, indexed[1] + offset
        key = ("[]", start + (pointer.block << 32), True, type.highest)
        entries = table.derived.get(key)
        if entries is None and table.depth < _DEEPEST_TABLE and self._may_make_table(state):
            cells = state.blocks[pointer.block].cells
            found = [cells.get(key_of(start + index, type)) for index in table.values]
            entries = Table([each if isinstance(each, int) else 0 for each in found], table.depth + 1)
            table.derived[key] = entries
        return (
            value
            if entries is None or not isinstance(value, int)
            else traced(value, indexed[2].unknown, entries)
        )

    # Tests

    def enter(self, state: State, function: Function, arguments: list[object]) -> None:
        depth, context = len(state.frames), self.frontier.root
        del self._contexts[depth:]
        self._contexts += [context] * (depth - len(self._contexts))
        if depth and state.frames[-1].flow.function.position.file:
            context = self.frontier.inside(self._contexts[-1], _command(state), function.is_model)
        self._contexts.append(context)
        is_comparison = function.is_model and function.name in _COMPARISONS and depth < self._muted
        if is_comparison and self._aim_at_word(state, arguments):
            self._muted = depth + 1
        super().enter(state, function, arguments)

    def _aim_at_word(self, state: State, arguments: list[object]) -> bool:
        """Whether it compares an input with a known word. That may replace the input, or precede it."""
        most = arguments[2] if len(arguments) > 2 and isinstance(arguments[2], int) else _LONGEST_WORD
        one, other = [
            _string(state, each, min(self.pin(state, most), _LONGEST_WORD)) for each in arguments[:2]
        ]
        given, word = (one, other) if one and _is_traced(one[0]) else (other, one)
        if not given or not _is_traced(given[0]) or any(_is_traced(byte) for byte in word):
            return False
        first, last = _unknown_of(given[0]), given[-1] if len(given) < 2 or given[-1] else given[-2]
        text = bytes([byte & 255 for byte in word if isinstance(byte, int) and byte])
        site, is_equal = self._site(state, _NO_CONSTANT + 1 + crc32(text)), given == word
        if not is_equal and site.goal(True).wants(first.text) and first.kind <= GAP:
            end = (
                _unknown_of(last).end
                if _is_traced(last) and _unknown_of(last).text is first.text
                else first.end
            )
            ends = dict.fromkeys((max(end, first.position), first.position))
            self.frontier.offer(
                site.goal(True), [self._edit(first, first.position, each, text) for each in ends]
            )
        self._meet(site.goal(is_equal))
        site.passes[is_equal] += 1
        self._follow(site, _unknown_of(last) if is_equal and _is_traced(last) else first)
        return True

    def _site(self, state: State, constant: int) -> Site:
        depth = len(state.frames) - 1
        context = self._contexts[depth] if depth < len(self._contexts) else self.frontier.root
        site = self.frontier.site(context, _command(state), constant)
        if site.run != self._number:
            site.run, site.passes, site.unknown = self._number, [0, 0], None
        return site

    def leave(self, state: State, result: object) -> bool:
        self._muted = self._muted if len(state.frames) > self._muted else NO_END
        return super().leave(state, result)

    def test(self, state: State, command: Branch) -> bool:
        condition, function = command.condition, state.frames[-1].flow.function
        if function.is_model or not command.position.file:
            return self.holds(state, condition)
        if isinstance(condition, Binary):
            left, right = self.evaluate(state, condition.left), self.evaluate(state, condition.right)
            taken = self.compare(state, condition.operator, left, right)
            if isinstance(left, Pointer) and isinstance(right, Pointer) and left.block == right.block:
                left, right = left.offset, right.offset
            if type(left) is int and type(right) is int and (condition.is_order or right):
                distance = self.distances[command] = abs(left - right)
                if self._latest is not None:
                    self._near(state, distance)
                    self._pad_text(state, self._latest, distance if condition.is_order else NO_END, taken)
        else:
            taken = self.holds(state, condition)
        self.outcomes.add((command, taken))
        return taken

    def compare(self, state: State, operator: str, left: object, right: object) -> bool:
        outcome = super().compare(state, operator, left, right)
        if (
            _is_traced(left)
            and _is_traced(right)
            and _unknown_of(left).position > _unknown_of(right).position
        ):
            left, operator, right = right, _MIRRORED[operator], left
        if _is_traced(left) and not _is_traced(right):
            self._note(state, left, operator, right, outcome)
        elif _is_traced(right):  # Of two, only the later one is changed.
            self._note(state, right, _MIRRORED[operator], left, outcome)
        return outcome

    def compare_numbers(self, state: State, operator: str, left: object, right: object) -> bool:
        """The primitives of `scanf` test their bytes in this way."""
        outcome = super().compare_numbers(state, operator, left, right)
        if _is_traced(left) and isinstance(right, int) and _unknown_of(left).kind <= GAP:
            self._note(state, left, operator, right, outcome)
        return outcome

    def _note(self, state: State, number: object, operator: str, other: object, outcome: bool) -> None:
        if not isinstance(other, int):
            return
        unknown, table = _unknown_of(number), _table_of(number)
        if len(state.frames) >= self._muted or (
            len(table.masks) > _MOST_MASKS and (operator, other) not in table.masks
        ):
            return
        holds = table.where(operator, other)
        same = holds if outcome else (1 << len(table.values)) - 1 ^ holds
        others = (1 << len(table.values)) - 1 ^ same
        if not others:
            return
        is_byte, is_primitive = unknown.kind <= GAP, isinstance(_command(state), Intrinsic)
        site = self._site(
            state, other & 255 if is_byte and (operator in ("==", "!=") or is_primitive) else _NO_CONSTANT
        )
        if unknown.run != self._number:
            unknown.run, unknown.allowed = self._number, unknown.possible
        self._aim(site.goal(not outcome), unknown, others & unknown.allowed)
        self._meet(site.goal(outcome))
        site.passes[outcome] += 1
        if not is_byte or (same != 1 and others != 1):  # A string that was measured may change its length.
            unknown.allowed &= same | is_byte
        if is_byte and not (is_primitive and not other):
            self._follow(site, unknown)

    def _meet(self, goal: Goal) -> None:
        each: Goal | None = goal
        while each is not None and not each.is_met:
            each.is_met, each = True, each.coarser

    def _aim(self, goal: Goal, unknown: Unknown, mask: int) -> None:
        if mask and goal.wants(unknown.text):
            if goal.is_met:
                self._again.append((goal, unknown, mask))
            else:
                self.frontier.offer(goal, self._changes(unknown, mask))

    def _changes(self, unknown: Unknown, mask: int) -> list[Edit]:
        """A byte takes the place of the old one, or comes before it, since the rest may need that."""
        value, start, end = self.frontier.domains.choose(unknown, mask), unknown.position, unknown.end
        if unknown.kind == NUMBER:
            return [Edit(self.origin, unknown.source, b"", value)]
        if unknown.kind == DECIMAL:
            return [self._edit(unknown, start, end, b"%d" % value)]
        if unknown.kind == LENGTH:
            return [
                self._edit(
                    unknown, start + min(value - unknown.value, 0), end, FILLER * (value - unknown.value)
                )
            ]
        edits = [self._edit(unknown, start, each, bytes([value])) for each in dict.fromkeys((end, start))]
        if _FEW_OF_A_CLASS <= mask.bit_count() <= _MANY_OF_A_CLASS:  # Digits, for one, seldom come alone.
            edits.append(self._edit(unknown, start, start, bytes([value, value])))
        return edits

    def _edit(self, unknown: Unknown, start: int, end: int, new: bytes) -> Edit:
        return Edit(self.origin, unknown.source, unknown.text[:start] + new + unknown.text[end:])

    def _follow(self, site: Site, unknown: Unknown) -> None:
        """Notes how far the text has been read, and which part of it is one round of a loop."""
        earlier, start, text = site.unknown, unknown.position, unknown.text
        if earlier is None:
            self._sites.append(site)
        elif earlier.text is text and earlier.position < start and site.twice.wants(text):
            part = text[earlier.position : start]
            rounds = dict.fromkeys([part, *distinct(part, 1)])
            self.frontier.offer(site.twice, [self._edit(unknown, start, start, each) for each in rounds])
        if site.cut.wants(text) and start < len(text) and not site.cut.tries:
            self.frontier.offer(site.cut, [self._edit(unknown, start, len(text), b"")])
        latest = self._latest
        if latest is None or latest.text is not text or latest.position != start:
            self._last_sites = []
        self._last_sites.append(site)
        site.unknown = self._latest = unknown

    # Limits

    def _near(self, state: State, distance: int) -> None:
        """The run is so far from a limit. If it has come nearer in the last round, more rounds reach it."""
        site, latest = self._site(state, -1), self._latest
        earlier, step = site.unknown, site.distance - distance
        site.unknown, site.distance = latest, distance
        if earlier is None or latest is None or step <= 0 or not site.full.is_wanted or distance < step:
            return
        if earlier.text is latest.text and earlier.position < latest.position:
            self._stretch(
                site,
                latest,
                latest.text[earlier.position : latest.position],
                earlier.position,
                distance // step,
            )

    def _pad_text(self, state: State, latest: Unknown, distance: int, outcome: bool) -> None:
        """A test near the end of the text may be of how many bytes are left."""
        end = len(latest.text)
        if distance <= _FEW_BYTES and end - latest.position <= 2:
            site = self._site(state, -3)
            if not site.outcomes[not outcome].is_met and site.outcomes[not outcome].wants(latest.text):
                counts = range(max(distance - 1, 1), distance + 2)
                edits = [self._edit(latest, end, end, FILLER * count) for count in counts]
                self.frontier.offer(site.outcomes[not outcome], edits)
            self._meet(site.outcomes[outcome])

    def _stretch(self, site: Site, unknown: Unknown, part: bytes, start: int, rounds: int) -> None:
        """Past the limit, also with keys that differ; and just up to it, if that is cheap or promising."""
        if rounds * len(part) < LONGEST_TEXT and len(unknown.text) <= max(
            _TRACED_ENDS, 2 * rounds * len(part)
        ):
            texts = [part * (rounds + 2)]
            texts += (
                distinct(part, max(2 * rounds + 3, _LEAST_KEYS))
                if 1 < len(part) < _MOST_KEYS // rounds
                else []
            )
            counts = range(max(rounds - 2, 1), rounds + 2)
            exact = [self._edit(unknown, start, start, part * count) for count in counts]
            is_cheap = rounds * len(part) < _CHEAP_TEXT
            site.full.sequels = [] if is_cheap else exact
            past = [self._edit(unknown, start, start, text) for text in texts]
            self.frontier.offer(site.full, past + exact * is_cheap)

    def checked(self, state: State, address: object, offset: int, size: object, verb: str) -> Pointer:
        pointer, indexed = super().checked(state, address, offset, size, verb), self._indexed
        is_indexed = indexed is not None and indexed[0] is pointer
        if (is_indexed or _is_traced(size)) and isinstance(size, int):
            low, high = _ends(state, pointer)
            if indexed is not None and is_indexed:
                table, start = indexed[2].table, indexed[1] + offset
                self._overrun(state, indexed[2], table, low - start, high - start - size)
        if _is_traced(size):
            self._overrun(state, size, _table_of(size), 0, _ends(state, pointer)[1] - pointer.offset - offset)
        return pointer

    def _overrun(self, state: State, number: object, table: Table, low: int, high: int) -> None:
        """The access is safe only while the number lies from `low` to `high`."""
        goal, unknown = self._site(state, -2).outcomes[0], _unknown_of(number)
        if goal.is_wanted and not goal.tries > AGAIN and len(table.masks) < _MOST_MASKS:
            allowed = unknown.allowed if unknown.run == self._number else unknown.possible
            for outside in (table.where(">", high), table.where("<", low)):
                self._aim(goal, unknown, outside & allowed)

    def store(self, state: State, pointer: Pointer, offset: int, type: Type, value: object) -> None:
        if self._latest is not None and (pointer.offset or type.size == 1):
            self._near(state, _ends(state, pointer)[1] - pointer.offset - offset - type.size)
        if type.size == 1 and isinstance(value, int) and not value:
            before = state.blocks[pointer.block].cells.get(key_of(pointer.offset + offset - 1, type))
            if _is_traced(before) and _unknown_of(before).kind == BYTE:
                last, domains = _unknown_of(before), self.frontier.domains
                gap = Unknown(GAP, last.source, last.text, last.end, 0)
                super().store(
                    state,
                    pointer,
                    offset,
                    type,
                    traced(0, gap, domains.signed if type.signed else domains.unsigned),
                )
                return
        super().store(state, pointer, offset, type, value)

    def copy(self, state: State, target: Pointer, source: Pointer, size: object) -> None:
        """If it copies a part of a text, a longer part may not fit."""
        super().copy(state, target, source, size)
        count, cells = self.pin(state, size), state.blocks[target.block].cells
        for back in (1, 2):
            byte = cells.get(cell_key(target.offset + count - back, 1, True))
            if back <= count and _is_traced(byte) and _unknown_of(byte).kind == BYTE:
                unknown, room = _unknown_of(byte), _ends(state, target)[1] - target.offset - count
                site = self._site(state, -1)
                if room > 1 and site.full.is_wanted:
                    self._stretch(
                        site, unknown, unknown.text[unknown.position : unknown.end], unknown.position, room
                    )
                return

    # The end

    def conclude(self, is_novel: bool) -> None:
        """A run that did something new is worth finishing as others were, and worth trying in known ways."""
        latest, frontier = self._latest, self.frontier
        if is_novel:
            frontier.reward()
        if latest is not None and is_novel and latest.end + _MOST_TAILS < len(latest.text):
            frontier.offer(Goal(NEW), [self._edit(latest, latest.end, len(latest.text), b"")])
        if latest is not None and latest.kind != GAP and latest.end == len(latest.text):
            site = self._last_sites[-1]
            if site.more.wants(latest.text):
                frontier.offer(site.more, [self._edit(latest, latest.end, latest.end, FILLER)])
        if latest is not None and is_novel and self.state.frames:  # It may have run off the end.
            end = len(latest.text)
            frontier.offer(Goal(NEW), [self._edit(latest, end, end, FILLER * count) for count in (4, 12)])
        if latest is not None and is_novel and len(latest.text) < _TRACED_ENDS:
            tails = dict.fromkeys([site.tail for site in self._last_sites if site.tail])
            edits = [self._edit(latest, latest.position, len(latest.text), tail) for tail in tails]
            edits += [self._edit(latest, latest.end, latest.end, FILLER)] * (latest.end == len(latest.text))
            frontier.offer(Goal(NEW_HERE), edits[-_MOST_TAILS:])
            if (
                latest.end + 1 >= len(latest.text) > 2
            ):  # All was read, so the same again may be a second record.
                twice = [self._edit(latest, 0, 0, latest.text + end) for end in (b"\n", b"")]
                frontier.offer(Goal(NEW_HERE), twice)
        for goal, unknown, mask in self._again[::-1] if is_novel else []:
            if goal.wants(unknown.text):
                frontier.offer(goal, self._changes(unknown, mask))
        for site in self._sites:
            last = site.unknown
            if last is not None and 0 < len(last.text) - last.position <= _LONGEST_TAIL:
                merit = len(self.outcomes) - 2 * (len(last.text) - last.position)
                if merit > site.merit:
                    site.merit, site.tail = merit, last.text[last.position :]


def _is_traced(value: object) -> bool:
    return type(value) is Traced


def _table_of(number: object) -> Table:
    table: Table = number.table  # type: ignore[attr-defined]
    return table


def _unknown_of(number: object) -> Unknown:
    unknown: Unknown = number.unknown  # type: ignore[attr-defined]
    return unknown


def _command(state: State) -> Command:
    frame = state.frames[-1]
    return frame.flow.code[frame.index]


def _string(state: State, start: object, most: int) -> list[object]:
    """Its cells, up to and with its zero."""
    found: list[object] = []
    while isinstance(start, Pointer) and len(found) < most and (not found or found[-1]):
        cells, key = state.blocks[start.block].cells, cell_key(start.offset + len(found), 1, True)
        if key not in cells and key ^ 1 not in cells:
            break
        found.append(cells.get(key, cells.get(key ^ 1)))
    return found


def _ends(state: State, pointer: Pointer) -> tuple[int, int]:
    """Of the array that it may access."""
    size, bounds = state.blocks[pointer.block].size, pointer.bounds
    end = size if isinstance(size, int) else 0
    return (
        (0, end) if bounds is None else (bounds.low, end if bounds.high == NO_END else min(bounds.high, end))
    )
