"""Each domain obeys the laws of `laws.py`, and the laws catch a slip in its folding or its widening."""

import os
import runpy
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import pytest

from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.engines.graph.heaps.summaries import Summaries
from heapwright.engines.hrg.exploration import Configurations
from heapwright.engines.sl.machine import Machine
from heapwright.engines.tvl.heap.blur import Blur
from heapwright.engines.tvl.heap.schema import label
from heapwright.engines.tvl.relations import members
from heapwright.engines.words.encoding import Encoder
from heapwright.options import Options
from heapwright.semantics.memory import Pointer
from heapwright.verify.provers import prover_for

LAWS = runpy.run_path(str(Path(__file__).with_name("laws.py")))
ALL_KINDS = ("list", "tree", "doubly", "ring")
#: For each engine: the heaps that it is given, the seeds of its programs, and the places of the precisions.
ENGINES = {
    "sl": (ALL_KINDS, range(16), (0, 1, -1)),
    "forest": (ALL_KINDS, range(16), (0, 1, 3)),
    "hrg": (ALL_KINDS, range(16), (0,)),
    "tvl": (ALL_KINDS, range(12), (1, 2)),
    "words": (("list", "ring"), range(12), (0,)),
    "graph": (ALL_KINDS, range(4, 8), (0,)),
}


def refinement_of(engine, task):
    return prover_for(engine, task).refinement


@pytest.fixture(scope="module", params=ENGINES)
def case(request, tmp_path_factory):
    kinds, seeds, precisions = ENGINES[request.param]
    program = LAWS["programs"](tmp_path_factory.mktemp("heaps"), seeds, kinds)
    return request.param, (partial(refinement_of, request.param), program, precisions)


def test_inclusion_is_an_order_and_widening_is_above_both(case):
    engine, arguments = case
    broken, tried = LAWS["order_violations"](*arguments)
    assert not broken
    assert tried["widenings"] > 20
    assert tried["strict inclusions"] > 0 or engine == "graph"  # whose inclusion is isomorphism


def test_a_folded_state_covers_the_heaps_that_went_into_it(case):
    engine, arguments = case
    lost, reached = LAWS["lost_heaps"](*arguments)
    assert not lost
    assert 2 * reached >= len(ENGINES[engine][1]) * len(ENGINES[engine][2])


def test_a_widening_that_forgets_its_old_argument_is_caught(tmp_path, monkeypatch):
    program = LAWS["programs"](tmp_path, range(4), ALL_KINDS)
    tasks = [Task(program, program.functions[f"varies_{seed}"], Options()) for seed in range(4)]
    attempts = [refinement_of("hrg", task).run(Budget(600)) for task in tasks]
    monkeypatch.setattr(Configurations, "widen", lambda domain, old, new: new)
    broken = {law for attempt in attempts for law in LAWS["broken_laws"](attempt, 0, Counter())}
    assert broken == {"a widening includes both arguments"}


# The slip: as a heap is folded, each pointer to a freed block becomes NULL.


def nullify(state):
    for number, block in list(state.blocks.items()):
        for key, value in list(block.cells.items()):
            if isinstance(value, Pointer) and not state.blocks[value.block].alive:
                state.writable(number).put(key, 0)


def slip_in_forest(patch):
    def plant(attempt):
        attempt.machine.surgeon._dangling = 0

    return plant


def slip_in_hrg(patch):
    def plant(attempt):
        run = attempt.domain.moves

        def moves(start):
            outcome = run(start)
            for state in outcome.arrived:
                nullify(state)
            return outcome

        attempt.domain.moves = moves

    return plant


def slip_in_words(patch):
    begin = Encoder.__init__
    patch.setattr(Encoder, "__init__", lambda self, state, *rest: nullify(state) or begin(self, state, *rest))
    return lambda attempt: None


def slip_in_tvl(patch):
    blur = Blur.blur

    def nullifying(self, state, widen):
        shapes = self._shapes
        for field in shapes.features.fields:
            for node in members(shapes.existing(state) & shapes.individuals(state)):
                targets = members(shapes.surely(state, label("points", field), node))
                if any(state.cells[target].is_dead for target in targets):
                    [state] = shapes.redirect(state, node, field, -1)
        return blur(self, state, widen)

    patch.setattr(Blur, "blur", nullifying)
    return lambda attempt: None


def slip_in_graph(patch):
    """A freed block is a number from 1 up, and the rules that fold begin by forgetting such numbers."""
    text = f"c@1 loose; c@1 -?-> n@1; n@1 -del:low-> 1; n@1 -del:high-> {(1 << 64) - 1}"
    text += "; n@1 -new:low-> 0; n@1 -new:high-> 0"
    patch.setattr(Summaries, "_forget", lambda self: self.rule("forget", text))
    return lambda attempt: None


def lost_by_slip_in_sl(folder):
    """Compiled methods cannot be replaced, so this runs in a process that has only the plain source."""
    abstract = Machine.abstract
    Machine.abstract = lambda self, state: nullify(state) or abstract(self, state)
    program = LAWS["programs"](folder, ENGINES["sl"][1], ALL_KINDS)
    return LAWS["lost_heaps"](partial(refinement_of, "sl"), program, (0,))[0]


def test_a_slip_in_folding_is_caught(case, monkeypatch, tmp_path):
    engine, arguments = case
    if engine == "sl":
        command, source = [sys.executable, __file__, tmp_path], Path(__file__).parents[2] / "src"
        environment = os.environ | {"PYTHONPATH": str(source)}
        lost = subprocess.run(command, env=environment, check=True, capture_output=True).stdout.split()
    else:
        lost, _ = LAWS["lost_heaps"](*arguments, globals()[f"slip_in_{engine}"](monkeypatch))
    assert lost


if __name__ == "__main__":
    print(*lost_by_slip_in_sl(Path(sys.argv[1])))
