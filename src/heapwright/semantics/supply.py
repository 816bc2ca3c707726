# compiled: heap
"""A replay that is given its arguments and the content of its files, and not a row of inputs.

It answers each input of the models by the conventions of `frontends/c/libc/models/streams.h`. An answer that
does not quite follow the content does no harm: any row of inputs is a run, and `used` has the row.
"""

from __future__ import annotations

import re
from typing import Final

from heapwright.budget import Budget
from heapwright.forms.commands import Intrinsic
from heapwright.forms.program import Program
from heapwright.result import Position
from heapwright.semantics.memory import Pointer, State
from heapwright.semantics.replay import INPUT_FUNCTION, Replay
from heapwright.semantics.witness import Witness

_WORD: Final = re.compile(rb"\S*")
_SPACES: Final = re.compile(rb"\s*")
_NUMBER: Final = re.compile(rb"[-+]?\d{1,20}")
_NO_DELIMITER: Final = -1
#: The length of a word, and a byte that is to be `NO_SPACE`. `scanf` has passed spaces without asking.
_AFTER_SPACES: Final = (("length", ord(" ")), ("byte", 2))


class Supplied(Replay):
    """Each file has the same `content`. Every call succeeds, and any other input is 0."""

    def __init__(self, program: Program, budget: Budget, arguments: list[bytes], content: bytes) -> None:
        super().__init__(program, budget, Witness())
        self._arguments = {f"argv[{index}]": text for index, text in enumerate([b"a", *arguments])}
        self._content = content
        self._positions: dict[int, int] = {}  # by the block of the model's `struct file`
        self._range = (0, 0)  # of the input that is being taken
        self._given = 0
        self._is_unended = False

    def between(self, state: State, command: Intrinsic, low: object, high: object) -> object:
        if isinstance(low, int) and isinstance(high, int):
            self._range = (low, high)
        return super().between(state, command, low, high)

    def take(self, source: str, place: Position) -> int:
        super().take(source, place)
        source = source.removeprefix(INPUT_FUNCTION)
        frame = self.state.frames[-1]
        if not frame.flow.function.is_model:
            return 0
        if source == "argc":
            return len(self._arguments)
        if not source.startswith("file_"):
            return 0
        values = [frame.registers[parameter.index] for parameter in frame.flow.function.parameters]
        file = values[0]
        assert isinstance(file, Pointer)
        start = self._positions.get(file.block, 0)
        answer, self._positions[file.block] = self._answer(source.removeprefix("file_"), start, values[-1])
        return answer

    def _answer(self, question: str, start: int, manner: object) -> tuple[int, int]:
        """The input, and the position after it. `manner` is the last argument of the function that asks."""
        content = self._content
        if question in ("separator", "mismatch") or (question, manner) in _AFTER_SPACES:
            start = _end(_SPACES, content, start)
        if question == "byte" and start < len(content):
            byte = content[start] - ord("a")
            return byte - 256 if byte > self._range[1] else byte, start + 1
        if question == "length" and isinstance(manner, int):
            return self._length(start, manner), start
        if question in ("number", "mismatch"):
            end = _end(_NUMBER, content, start)
            if question == "mismatch":
                return int(end == start), start
            return int(content[start:end] or b"0"), end
        facts = {"more": int(start < len(content)), "unended": int(self._is_unended), "size": len(content)}
        return facts.get(question, 0), start

    def _length(self, start: int, delimiter: int) -> int:
        content = self._content
        if delimiter == ord(" "):
            return _end(_WORD, content, start) - start
        found = -1 if delimiter == _NO_DELIMITER else content.find(delimiter, start, start + self._range[1])
        self._is_unended = found < 0
        return (len(content) if found < 0 else found + 1) - start

    def given(self, state: State, low: int, high: int, is_byte: bool) -> object:
        number = self._given - 256 if is_byte and self._given > high else self._given
        self.chosen.append(min(number, high) or (ord("a") if is_byte else 0))
        return self.chosen[-1]

    def new_text(self, state: State, origin: Intrinsic, source: str, longest: object = None) -> Pointer:
        self._given = len(self._arguments.get(source, b""))
        return super().new_text(state, origin, source, longest)

    def new_byte(self, state: State, number: int, offset: int, signed: bool) -> object:
        text = self._arguments.get(self.texts[number][0], b"")
        self._given = text[offset] if offset < len(text) else 0
        return super().new_byte(state, number, offset, signed)


def _end(pattern: re.Pattern[bytes], content: bytes, start: int) -> int:
    found = pattern.match(content, start)
    return start if found is None else max(found.end(), start)
