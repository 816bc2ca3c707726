# compiled: tracing
"""A replay that is given its arguments and the content of its files, and not a row of inputs.

It answers each input of the models by the conventions of `frontends/c/libc/models/streams.h`. An answer that
does not quite follow the content does no harm: any row of inputs is a run, and `used` has the row.
"""

from __future__ import annotations

import re
from typing import Final

from heapwright.budget import Budget
from heapwright.forms.commands import Allocate, Command, Intrinsic
from heapwright.forms.program import Program
from heapwright.result import Position
from heapwright.semantics.memory import Pointer, State
from heapwright.semantics.replay import INPUT_FUNCTION, Replay
from heapwright.semantics.witness import Witness

_WORD: Final = re.compile(rb"\S*")
_SPACES: Final = re.compile(rb"\s*")
_NUMBER: Final = re.compile(rb"[-+]?\d{1,20}")
_NO_DELIMITER: Final = -1
_CALLS_TOLD_APART: Final = 10
#: The length of a word, and a byte that is to be `NO_SPACE`. `scanf` has passed spaces without asking.
_AFTER_SPACES: Final = (("length", ord(" ")), ("byte", 2))


class Reading:
    """The part of a file's `text` that was read last. `source` is the caller's name for that text."""

    def __init__(self, source: object, text: bytes, start: int = 0, end: int = 0) -> None:
        self.source = source
        self.text = text
        self.start = start
        self.end = end


class Supplied(Replay):
    """A file has the `content` from its first read on. Any other input is 0.

    Each allocation and each call that may fail is one of the `chances`. The one numbered `failing` does.
    """

    def __init__(self, program: Program, budget: Budget) -> None:
        super().__init__(program, budget, Witness())
        self.arguments_given: dict[str, bytes] = {}  #: by names such as `argv[1]`
        self.content = Reading(None, b"")
        self.files: dict[int, Reading] = {}  #: by the block of the model's `struct file`
        self.asked: Reading | None = None  #: what the last input was taken from
        self.failing = -1
        self.failed = ""  #: what has, such as "allocation 2"
        self.chances: list[tuple[Command, ...]] = []  #: the calls that lead to each
        self._range = (0, 0)  # of the input that is being taken
        self._given = 0
        self._is_unended = False

    def _fails(self) -> bool:
        calls = [frame.flow.code[frame.index] for frame in self.state.frames[-_CALLS_TOLD_APART:]]
        self.chances.append(tuple(dict.fromkeys([call for call in calls if call.position.file])))
        return len(self.chances) == self.failing + 1

    def allocation_fails(self, state: State, command: Allocate) -> bool:
        self.failures.append(int(self._fails()))
        self.failed = f"allocation {len(self.failures)}" if self.failures[-1] else self.failed
        return self.failures[-1] == 1

    def _call_fails(self) -> bool:
        """Only one that the user's code makes."""
        functions = [frame.flow.function for frame in self.state.frames]
        own = [depth for depth, function in enumerate(functions) if not function.is_model]
        if not own or not functions[own[-1]].position.file or not self._fails():
            return False
        self.failed = f"`{functions[own[-1] + 1].name.rstrip(chr(39))}`"
        return True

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
            return len(self.arguments_given)
        if source in ("failure", "file_error"):
            return int(self._call_fails())
        if not source.startswith("file_") or source == "file_descriptor":
            return 0
        values = [frame.registers[parameter.index] for parameter in frame.flow.function.parameters]
        file = values[0]
        assert isinstance(file, Pointer)
        last = self.files.get(file.block, self.content)
        answer, start, end = self._answer(source.removeprefix("file_"), last.text, last.end, values[-1])
        self.asked = self.files[file.block] = Reading(last.source, last.text, start, end)
        return answer

    def _answer(self, question: str, content: bytes, start: int, manner: object) -> tuple[int, int, int]:
        """The input, and what it takes of the content. `manner` is the asking function's last argument."""
        if question in ("separator", "mismatch") or (question, manner) in _AFTER_SPACES:
            start = _end(_SPACES, content, start)
        if question == "byte" and start < len(content):
            byte = content[start] - ord("a")
            return byte - 256 if byte > self._range[1] else byte, start, start + 1
        if question == "length" and isinstance(manner, int):
            return self._length(content, start, manner), start, start
        if question in ("number", "mismatch"):
            end = _end(_NUMBER, content, start)
            if question == "mismatch":
                return int(end == start), start, start
            return int(content[start:end] or b"0"), start, end
        facts = {"more": int(start < len(content)), "unended": int(self._is_unended), "size": len(content)}
        return facts.get(question, 0), start, start

    def _length(self, content: bytes, start: int, delimiter: int) -> int:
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
        self._given = len(self.arguments_given.get(source, b""))
        return super().new_text(state, origin, source, longest)

    def new_byte(self, state: State, number: int, offset: int, signed: bool) -> object:
        text = self.arguments_given.get(self.texts[number][0], b"")
        self._given = text[offset] if offset < len(text) else 0
        return super().new_byte(state, number, offset, signed)


def _end(pattern: re.Pattern[bytes], content: bytes, start: int) -> int:
    found = pattern.match(content, start)
    return start if found is None else max(found.end(), start)
