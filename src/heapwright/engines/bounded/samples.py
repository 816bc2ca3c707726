# compiled: heap
"""Concrete runs on arguments and files that are put together from the program's own words.

The search chooses a line byte by byte, so it seldom gets behind a keyword. Here the words with which a run
compares its input make up the next inputs. One that takes a new branch is kept, and is tried with a long
value and with many repeats. So `host=` leads to a host name of 40 letters, and `push 1` to a full stack.
"""

from __future__ import annotations

import re
from heapq import heappop, heappush
from random import Random
from typing import Final, TypeAlias

from heapwright.budget import Budget
from heapwright.forms.commands import Branch
from heapwright.forms.expressions import Binary, Constant
from heapwright.forms.program import Function, Program
from heapwright.semantics.counterexample import Confirmer, Counterexample
from heapwright.semantics.memory import Pointer, State
from heapwright.semantics.recording import content_of
from heapwright.semantics.supply import Supplied

#: The arguments, and the lines of each file.
Sample: TypeAlias = tuple[list[bytes], list[bytes]]

#: The models that a program must use for it to have either part of a sample.
_SOURCES: Final = (("__heapwright_argv",), ("__is_vague", "read"))
#: The models to which a constant string is a word, a set of bytes, a list of options, or a format.
_WORDS: Final = ("strcmp", "strncmp", "strcasecmp", "strncasecmp", "strstr", "strcasestr", "memcmp")
_SETS: Final = ("strtok", "strtok_r", "strsep", "strspn", "strcspn", "strpbrk", "strchr", "strrchr", "memchr")
_OPTIONS: Final = ("getopt", "getopt_long", "getopt_long_only")
_FORMATS: Final = ("scanf", "fscanf", "sscanf")
_CONVERSION: Final = re.compile(rb"%\*?\d*[hljztL]*(\[\^?\]?[^]]*\]|.)")
_FIRST_WORDS: Final = (b"a", b"1", b"0", b" ", b"-1")
_FIRST_ROWS: Final = ((), (b"a",), (b"1",), (b"a 1",), (b"1", b"0"), (b"a 1 1",))
_STRETCHES: Final = (40, 300, 1100)
_REPEATS: Final = 300
_LAST_ROWS: Final = 3
_MOST_PLACES: Final = 12
_SMALL: Final = 40  #: bytes of a sample from which others are derived
_FIRST_STEPS: Final = 300_000
_MOST_STEPS: Final = 5_000_000
_LONGEST_RUN: Final = 40_000
_SHRINKING_RUNS: Final = 60


class _Run(Supplied):
    """Notes the branches that the user's code takes, and the words with which it compares."""

    def __init__(self, program: Program, budget: Budget, sample: Sample) -> None:
        super().__init__(program, budget, sample[0], b"".join([line + b"\n" for line in sample[1]]))
        self.outcomes: set[tuple[Branch, bool]] = set()
        self.words: list[bytes] = []

    def test(self, state: State, command: Branch) -> bool:
        taken = super().test(state, command)
        if not state.frames[-1].flow.function.is_model and (command, taken) not in self.outcomes:
            self.outcomes.add((command, taken))
            for part in command.condition.operands() if isinstance(command.condition, Binary) else []:
                if isinstance(part, Constant):
                    self._note_byte(part.value)
        return taken

    def _note_byte(self, value: object) -> None:
        if isinstance(value, int) and (ord(" ") <= value <= ord("~") or value == ord("\t")):
            self.words.append(bytes([value]))

    def enter(self, state: State, function: Function, arguments: list[object]) -> None:
        name = function.name.rstrip("'").removeprefix("__isoc99_").removeprefix("__isoc23_")
        if function.is_model and name in _WORDS + _SETS + _OPTIONS + _FORMATS:
            for argument in arguments:
                if isinstance(argument, Pointer) and not self.is_writable(state, argument.block):
                    text = content_of(state.blocks[argument.block])[argument.offset :].partition(b"\0")[0]
                    self.words += _words(name, text)
                elif name in _SETS:
                    self._note_byte(argument)
        super().enter(state, function, arguments)


def _words(function: str, text: bytes) -> list[bytes]:
    if function in _SETS:
        return [bytes([byte]) for byte in text[:8]]
    if function in _OPTIONS:
        return [b"-" + bytes([letter]) for letter in text.replace(b":", b"")]
    return [_CONVERSION.sub(b"1", text) if function in _FORMATS else text]


class Sampler:
    def __init__(self, confirmer: Confirmer, budget: Budget) -> None:
        self._confirmer = confirmer
        self._budget = budget
        functions = confirmer.program.functions
        self._parts = [part for part in (0, 1) if any(name in functions for name in _SOURCES[part])]
        self._random = Random(0)
        self._words = list(_FIRST_WORDS)
        self._outcomes: set[tuple[Branch, bool]] = set()
        self._kept: list[Sample] = [([], [])]
        first = [_with(([], []), part, list(rows)) for rows in _FIRST_ROWS for part in self._parts]
        self._waiting = sorted([(_size(sample), sample) for sample in first])  # a heap
        self._spent = [0, 0]  # steps on samples that were drawn, and on those that waited
        self._tried: set[object] = set()

    def run(self, steps: int) -> Counterexample | None:
        """Tries samples for about so many steps. They pay soon or not at all, so the first turn is long."""
        limit = min(max(sum(self._spent) + steps, _FIRST_STEPS), _MOST_STEPS)
        while self._parts and self._confirmer.monitor is None and sum(self._spent) < limit:
            has_waited = bool(self._waiting) and (
                self._waiting[0][0] < _SMALL or self._spent[1] < 3 * self._spent[0] + _FIRST_STEPS // 2
            )
            sample, before = heappop(self._waiting)[1] if has_waited else self._changed(), self._budget.steps
            self._budget.spend(20)
            key = (tuple(sample[0]), tuple(sample[1]))
            if key not in self._tried:
                self._tried.add(key)
                if fault := self._try(sample):
                    return self._confirmer.told(self._shrunk(sample, fault), _LONGEST_RUN)
            self._spent[has_waited] += before - self._budget.steps
        return None

    def _replay(self, sample: Sample) -> tuple[_Run, str]:
        run = _Run(self._confirmer.program, self._budget, sample)
        fault = run.run(_LONGEST_RUN)
        return run, fault.id if fault is not None and self._confirmer.refutes(fault.id) else ""

    def _try(self, sample: Sample) -> str:
        """The id of its fault, if it has one."""
        run, fault = self._replay(sample)
        if _size(sample) < _SMALL:
            words = dict.fromkeys([word.rstrip(b"\n") for word in run.words])
            new = [word for word in words if word and word not in self._words]
            self._words += new
            self._derive(sample, new, not run.outcomes <= self._outcomes)
            self._outcomes |= run.outcomes
        return fault

    def _derive(self, sample: Sample, words: list[bytes], is_novel: bool) -> None:
        if is_novel:
            self._kept.append(sample)
        for part in self._parts:
            variants = [rows for word in words for rows in _with_word(sample[part], word)]
            for rows in variants + (_longer(sample[part]) if is_novel else []):
                derived = _with(sample, part, rows)
                heappush(self._waiting, (_size(derived), derived))

    def _changed(self) -> Sample:
        """A sample that was kept, most often a late one, with a few words more."""
        draw = self._random
        sample = self._kept[max(draw.randrange(len(self._kept)), draw.randrange(len(self._kept)))]
        for _ in range(draw.choice((1, 1, 2, 3))):
            part, word = draw.choice(self._parts), draw.choice(self._words)
            rows = sample[part].copy()
            at = draw.randrange(len(rows) + 1)
            if at == len(rows) or draw.randrange(4) == 0:
                rows.insert(at, word)
            else:
                row = rows[at]
                cut = draw.choice((0, len(row), len(row), draw.randint(0, len(row))))
                rows[at] = draw.choice((row[:cut] + word + row[cut:], row[:cut] + word, word + row[cut:]))
            sample = _with(sample, part, rows)
        return sample

    def _shrunk(self, sample: Sample, fault: str) -> _Run:
        """Drops rows, and then bytes, for as long as a fault of the same kind remains."""
        best, runs, has_shrunk = self._replay(sample)[0], 0, True
        while has_shrunk:
            has_shrunk = False
            for smaller in [
                _with(sample, part, rows) for part in self._parts for rows in _shorter(sample[part])
            ]:
                runs += 1
                if runs > _SHRINKING_RUNS:
                    return best
                run, found = self._replay(smaller)
                if found == fault:
                    sample, best, has_shrunk = smaller, run, True
                    break
        return best


def _size(sample: Sample) -> int:
    return sum([len(row) + 1 for row in sample[0] + sample[1]])


def _with(sample: Sample, part: int, rows: list[bytes]) -> Sample:
    return (sample[0], rows) if part else (rows, sample[1])


def _with_word(rows: list[bytes], word: bytes) -> list[list[bytes]]:
    """As a row of its own, and at each place in the last rows: put in, or for the filler that is there."""
    found = [[*rows, word], [*rows, word, b"1"], [*rows, b"a" + word + b"1"]]
    for at in range(len(rows))[-_LAST_ROWS:]:
        for cut in range(min(len(rows[at]), _MOST_PLACES) + 1):
            front, back = rows[at][:cut], rows[at][cut:]
            for rest in (back, back.lstrip(b"a10-")):
                found.append([*rows[:at], front + word + rest, *rows[at + 1 :]])
    return found


def _longer(rows: list[bytes]) -> list[list[bytes]]:
    """With one of the last rows stretched or repeated."""
    found = []
    for at in range(len(rows))[-_LAST_ROWS:]:
        row, short = rows[at], _STRETCHES[0]
        longer = [*[row + b"a" * length for length in _STRETCHES], b"a" * short + row, (row + b"a") * short]
        found += [[*rows[:at], each, *rows[at + 1 :]] for each in longer]
        found.append(rows[:at] + [row] * _REPEATS)
    return found


def _shorter(rows: list[bytes]) -> list[list[bytes]]:
    """The largest cuts first."""
    found = [rows[:-count] for count in _cuts(len(rows))]
    found += [rows[:at] + rows[at + 1 :] for at in range(min(len(rows) - 1, _LAST_ROWS))]
    for at in range(len(rows)) if len(rows) <= _LAST_ROWS else range(0):
        found += [[*rows[:at], rows[at][:-count], *rows[at + 1 :]] for count in _cuts(len(rows[at]))]
    return found


def _cuts(length: int) -> list[int]:
    return list(dict.fromkeys([count for count in (length // 2, length // 8, 1) if 0 < count <= length]))
