# compiled: tracing
"""Concrete runs of a program on arguments and files, each derived from an earlier one by `tracing.py`.

The symbolic search chooses a line byte by byte, so it seldom gets behind a keyword. Here each run leads to
those that take a new way. So `host=` leads to a host name that fills its array, and `push 1` to a full stack.
"""

from __future__ import annotations

from random import Random
from typing import Final, NamedTuple

from heapwright.budget import Budget
from heapwright.engines.bounded.frontier import AGAIN, Frontier
from heapwright.engines.bounded.tracing import Tracer
from heapwright.engines.bounded.unknowns import FILLER, Domains, Edit
from heapwright.forms.commands import Branch, Command
from heapwright.semantics.counterexample import Confirmer, Counterexample
from heapwright.semantics.supply import Reading

#: The models that a program must use for it to have arguments, files, or jumps that only these runs follow.
_SOURCES: Final = ("__heapwright_argv", "__is_vague", "read", "setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp")
_FIRST_TEXTS: Final = (b"", b"a\n", b"1\n", b"a 1\n", b"1\n0\n", b"a 1 1\n")
_WORDS: Final = (b"a", b"1", b"0", b" ", b"-1", b"\n", b"9999999999", b"a" * 40, b"a" * 300, b"a" * 1100)
_REPEATS: Final = (2, 2, 3, 40, 300)
_SMALL: Final = 60  #: bytes of a sample that is changed at random
_FIRST_STEPS: Final = 300_000
_MOST_STEPS: Final = 8_000_000
_LONGEST_RUN: Final = 40_000
_STEPS_FOR_BYTE: Final = 150
_SHRINKING_RUNS: Final = 60


class Sample(NamedTuple):
    texts: tuple[bytes, ...]  #: the content of each file, and then the arguments
    failing: int = -1


class Sampler:
    def __init__(self, confirmer: Confirmer, budget: Budget) -> None:
        self._confirmer, self._budget, self._random = confirmer, budget, Random(0)
        program = confirmer.program
        self._has_inputs = any(name in program.functions for name in _SOURCES)
        self._has_arguments = _SOURCES[0] in program.functions
        self._frontier = Frontier(Domains(program))
        self._outcomes: set[tuple[Branch, bool]] = set()
        self._chances: set[tuple[Command, ...]] = set()
        self._kept = [Sample((b"",))]
        self._waiting = [Sample((text,)) for text in _FIRST_TEXTS]
        self._waiting += [Sample((text, b"a")) for text in _FIRST_TEXTS] if self._has_arguments else []
        self._waiting.reverse()
        self._tried: set[Sample] = set()
        self._spent = 0

    def run(self, steps: int) -> Counterexample | None:
        """Tries samples for about so many steps. They pay soon or not at all, so the first turn is long."""
        limit = min(max(self._spent + steps, _FIRST_STEPS), _MOST_STEPS)
        while self._has_inputs and self._confirmer.monitor is None and self._spent < limit:
            before = self._budget.steps
            self._budget.spend(20)
            sample = self._next()
            if sample not in self._tried:
                self._tried.add(sample)
                if fault := self._try(sample):
                    return self._confirmer.told(self._shrunk(sample, fault), _most_steps(sample))
            self._spent += before - self._budget.steps
        return None

    def _next(self) -> Sample:
        if not self._waiting:
            urgency = 1 << 8 if self._random.randrange(4) else AGAIN
            self._waiting = [_edited(edit) for edit in self._frontier.take(urgency)]
        return self._waiting.pop() if self._waiting else self._changed()

    def _replay(self, sample: Sample) -> tuple[Tracer, str]:
        run = Tracer(self._confirmer.program, self._budget, self._frontier, sample._replace(failing=-1))
        run.content, run.failing = Reading("argv[0]", sample.texts[0]), sample.failing
        run.arguments_given = {
            f"argv[{index}]": text for index, text in enumerate([FILLER, *sample.texts[1:]])
        }
        fault = run.run(_most_steps(sample))
        return run, fault.id if fault is not None and self._confirmer.refutes(fault.id) else ""

    def _try(self, sample: Sample) -> str:
        """The id of its fault, if it has one."""
        run, fault = self._replay(sample)
        if sample.failing < 0:
            is_novel = not run.outcomes <= self._outcomes
            run.conclude(is_novel)
            self._outcomes |= run.outcomes
            self._kept += [sample] * (is_novel and _size(sample) < _SMALL)
            for number, chance in enumerate(run.chances):
                self._waiting += [sample._replace(failing=number)] * (chance not in self._chances)
                self._chances.add(chance)
        return fault

    def _changed(self) -> Sample:
        """A sample that was kept, most often a late one, with a word, a repeat or another put in."""
        draw, kept = self._random, self._kept
        texts = list(kept[max(draw.randrange(len(kept)), draw.randrange(len(kept)))].texts)
        at, way = draw.randrange(len(texts) + self._has_arguments), draw.randrange(3)
        texts += [b""] * (at == len(texts))
        text, other = texts[at], draw.choice(draw.choice(kept).texts)
        cut = draw.choice((0, len(text), draw.randint(0, len(text))))
        word = other if way == 0 else text[cut:] * draw.choice(_REPEATS) if way == 1 else draw.choice(_WORDS)
        texts[at] = text[:cut] + word + text[cut:]
        return _sample(texts)

    def _shrunk(self, sample: Sample, fault: str) -> Tracer:
        """Drops arguments, lines and bytes, for as long as a fault of the same kind remains."""
        best, runs, has_shrunk = self._replay(sample)[0], 0, True
        while has_shrunk:
            has_shrunk = False
            for smaller in _smaller(sample):
                runs += 1
                if runs > _SHRINKING_RUNS:
                    return best
                run, found = self._replay(smaller)
                if found == fault:
                    sample, best, has_shrunk = smaller, run, True
                    break
        return best


def _size(sample: Sample) -> int:
    return sum([len(text) + 1 for text in sample.texts])


def _most_steps(sample: Sample) -> int:
    return _LONGEST_RUN + _STEPS_FOR_BYTE * _size(sample)


def _sample(texts: list[bytes], failing: int = -1) -> Sample:
    return Sample((texts[0], *[text.partition(b"\0")[0] for text in texts[1:]]), failing)


def _edited(edit: Edit) -> Sample:
    assert isinstance(edit.origin, Sample) and isinstance(edit.source, str)
    texts = list(edit.origin.texts)
    if edit.number is not None:
        return _sample((texts + [FILLER] * edit.number)[: edit.number])
    texts[int(edit.source[5:-1])] = edit.text
    return _sample(texts)


def _smaller(sample: Sample) -> list[Sample]:
    """The largest cuts first."""
    texts, lines = list(sample.texts), sample.texts[0].splitlines(True)
    found = [texts[:at] + texts[at + 1 :] for at in range(len(texts) - 1, 0, -1)]
    found += [[b"".join(lines[:-count]), *texts[1:]] for count in _cuts(len(lines))]
    found += [[b"".join(lines[1:]), *texts[1:]]] * (len(lines) > 1)
    for at, text in enumerate(texts):
        end = len(text) - text.endswith(b"\n")
        found += [[*texts[:at], text[: end - count] + text[end:], *texts[at + 1 :]] for count in _cuts(end)]
    return [_sample(each, sample.failing) for each in found]


def _cuts(length: int) -> list[int]:
    return list(dict.fromkeys([count for count in (length // 2, length // 8, 1) if 0 < count <= length]))
