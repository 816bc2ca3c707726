"""The laws of a domain, tested on seeded random heaps. Any engine on the refinement loop can be given.

`order_violations` tests `includes` and `widen` on the states that an analysis meets.

`lost_heaps` tests that a folded state covers the heaps that went into it, and needs no access to the folding.
A program builds one of a few concrete heaps, and passes a loop head, where the engine folds. Then it walks
the heap, gives up unless each pointer and number is as in one chosen heap, and fails an assertion. That does
happen in a real run, so an engine that proves the program has lost the heap.
"""

import random
from collections import Counter, defaultdict
from itertools import product
from typing import NamedTuple

from heapwright.analysis.refinement import Refinement, Strategy
from heapwright.analysis.task import Alarm, Task
from heapwright.budget import UNLIMITED, Budget
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.result import GaveUp

FREED = "freed"
LINKS = ("next", "other")
_STEPS = 400_000
_PRELUDE = """#include <assert.h>
#include <stdlib.h>
int __VERIFIER_nondet_int(void);
#define ANY __VERIFIER_nondet_int()
#define REQUIRE(test) if (!(test)) abort()
struct node { struct node *next, *other; int data; };
"""


class Cell(NamedTuple):
    """A link is the index of a cell, None for NULL, or `FREED`. Cell 0 reaches all others."""

    next: object
    other: object
    data: int


def random_heap(generator, kind):
    """A `list` or a `ring` has one link, a `doubly` linked list and a `tree` have two."""
    size = generator.randint(3, 6)
    links = [[None, None] for _ in range(size)]
    for child in range(1, size):
        free = [(n, side) for n in range(child) for side in (0, 1) if links[n][side] is None]
        holder, side = generator.choice(free) if kind == "tree" else (child - 1, 0)
        links[holder][side] = child
        if kind == "doubly":
            links[child][1] = holder
    if kind == "ring":
        links[-1][0] = 0
    ends = [(n, side) for n in range(1, size) for side in (0, 1) if links[n][side] is None]
    if generator.random() < 0.6:
        holder, side = generator.choice(ends)
        links[holder][side] = FREED
    return [Cell(*pair, generator.choice((0, 0, 1, 1, 7, -40))) for pair in links]


def _builder(name, heap):
    lines = [f"struct node *c{n} = malloc(sizeof *c{n});" for n in range(len(heap))]
    lines.append("struct node *freed = malloc(sizeof *freed);")
    for n, cell in enumerate(heap):
        for link, target in zip(LINKS, cell, strict=False):
            lines.append(f"c{n}->{link} = {({None: 'NULL', FREED: FREED}).get(target, f'c{target}')};")
        lines.append(f"c{n}->data = {cell.data};")
    return f"static struct node *{name}(void) {{ {' '.join(lines)} free(freed); return c0; }}"


def _recogniser(heap):
    """Statements that only a run with this heap below `c0` is sure to get past."""
    lines, named = [], [0]
    for n in named:
        lines.append(f"REQUIRE(c{n} != NULL); REQUIRE(c{n}->data == {heap[n].data});")
        for link, target in zip(LINKS, heap[n], strict=False):
            if target in (None, FREED):
                lines.append(f"REQUIRE(c{n}->{link} {'==' if target is None else '!='} NULL);")
            elif target in named:
                lines.append(f"REQUIRE(c{n}->{link} == c{target});")
            else:
                lines.append(f"struct node *c{target} = c{n}->{link};")
                named.append(target)
    return " ".join(lines)


def programs(folder, seeds, kinds):
    """For each seed, `covers_SEED` as above, and `varies_SEED`, which is safe and has many like states."""
    lines = []
    for seed in seeds:
        generator = random.Random(seed)
        kind = kinds[seed % len(kinds)]
        heaps = [random_heap(generator, kind) for _ in range(3)]
        lines += [_builder(f"heap_{seed}_{n}", heap) for n, heap in enumerate(heaps)]
        start = f"struct node *c0 = ANY ? heap_{seed}_0() : ANY ? heap_{seed}_1() : heap_{seed}_2();"
        walk = _recogniser(generator.choice(heaps))
        lines.append(f"void covers_{seed}(void) {{ {start} while (ANY) {{}} {walk} assert(0); }}")
        change = "if (c0->data < 3) c0->data++; else c0->next->data = ANY; REQUIRE(c0->next->data != 7);"
        guard = "REQUIRE(c0->next != NULL);"
        lines.append(f"void varies_{seed}(void) {{ {start} while (ANY) {{ {guard} {change} }} abort(); }}")
    path = folder / "heaps.c"
    path.write_text(_PRELUDE + "\n".join(lines) + "\n")
    return read(str(path), Options(malloc_never_fails=True, data_model="LP64"))


class _Pinned(Strategy):
    """An engine's strategy, but an alarm is final. It keeps the last attempt, and may plant a slip."""

    def __init__(self, engine, plant):
        self._engine, self._plant, self.latest = engine, plant, None

    def attempt(self, precision, budget):
        self.latest = self._engine.attempt(precision, budget)
        self._plant(self.latest)
        return self.latest

    def after_stop(self, precision, attempt, stop, waiting):
        if isinstance(stop, Alarm) and stop.id != "leak":  # For a leak it may keep dead variables.
            raise stop
        return self._engine.after_stop(precision, attempt, stop, waiting)


def _analyses(refinement_of, program, prefix, precisions, plant=lambda attempt: None):
    """Each function's name, with its last attempt and its stop or None, at each of these precisions."""
    for name, function in program.functions.items():
        for place in precisions if name.startswith(prefix) else ():
            loop = refinement_of(Task(program, function, Options()))
            strategy = _Pinned(loop.strategy, plant)
            try:
                Refinement(strategy, [loop.precisions[place]]).run(Budget(600, _STEPS))
                yield name, strategy.latest, None
            except GaveUp as stop:
                yield name, strategy.latest, stop


def lost_heaps(refinement_of, program, precisions, plant=lambda attempt: None):
    """The functions that are wrongly proved, and how many runs did reach the assertion.

    `refinement_of` gives an engine's `Refinement` for a task, and `precisions` are places in its first list.
    """
    outcomes = [
        (name, stop) for name, _, stop in _analyses(refinement_of, program, "covers_", precisions, plant)
    ]
    reached = sum(isinstance(stop, Alarm) and stop.id == "assertion" for _, stop in outcomes)
    return [name for name, stop in outcomes if stop is None], reached


def order_violations(refinement_of, program, precisions):
    """The laws that are broken, and counts of the cases that were tried."""
    broken, tried = set(), Counter()
    for name, attempt, stop in _analyses(refinement_of, program, "varies_", precisions):
        if stop is None:
            broken |= {(name, law) for law in broken_laws(attempt, name, tried)}
    return sorted(broken), tried


def broken_laws(attempt, seed, tried):
    """For the domain of an attempt that has succeeded. It counts its cases in `tried`."""
    attempt.budget.steps = UNLIMITED
    groups = _alike(attempt, random.Random(seed))
    return {law for states in groups for law in _broken_among(attempt.fixpoint.domain, states, tried)}


def _alike(attempt, generator, most=4):
    """Groups of states with one key: those of the invariant, and what first arrived there."""
    domain, groups = attempt.fixpoint.domain, defaultdict(list)
    kept = attempt.invariant.states()
    for state in [*domain.starts(), *(after for source in kept for after in domain.post(source))]:
        groups[domain.key(state)].append(state)
    for state in kept:
        arrivals = groups[domain.key(state)]
        yield [state, *generator.sample(arrivals, min(most, len(arrivals)))]


def _broken_among(domain, arrivals, tried):
    states = [domain.widen(None, state) for state in arrivals]
    for first, new in product(arrivals, repeat=2):
        old = domain.widen(None, first)
        wide = domain.widen(old, new)
        if not domain.includes(old, first):
            yield "what is kept for a state includes it"
        if wide is not None:
            tried["widenings"] += 1
            if not (domain.includes(wide, old) and domain.includes(wide, new)):
                yield "a widening includes both arguments"
            if domain.key(wide) != domain.key(new):
                yield "a widening keeps the key"
            if wide is not old and len(states) < 2 * len(arrivals):
                states.append(wide)
    places = range(len(states))
    above = {(a, b) for a, b in product(places, repeat=2) if domain.includes(states[a], states[b])}
    tried["strict inclusions"] += sum((b, a) not in above for a, b in above)
    if not all((a, a) in above for a in places):
        yield "inclusion is reflexive"
    if not all((a, c) in above for a, b in above for c in places if (b, c) in above):
        yield "inclusion is transitive"
