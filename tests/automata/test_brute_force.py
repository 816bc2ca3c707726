"""A seeded slice of `brute_force.py`, and faults that it must notice."""

import runpy
from pathlib import Path

import pytest

from heapwright.analysis.regular import RegularSets
from heapwright.automata import formula, symbolic, tree_subsets, word_subsets

HARNESS = runpy.run_path(str(Path(__file__).with_name("brute_force.py")))
CASES = {case.__name__: case for case in HARNESS["CASES"]}


def complaints(name, folder):
    tally = HARNESS["examine"](CASES[name], range(60), folder)
    assert len(tally) > 1, "every case has the same outcome"
    return [outcome for outcome in tally if outcome.startswith("WRONG")]


@pytest.mark.parametrize("name", CASES)
def test_agreement(name, tmp_path):
    assert not complaints(name, tmp_path)


def test_a_minimisation_that_stops_early_is_caught(monkeypatch, tmp_path):
    def minimise(automaton, budget):
        deterministic = word_subsets.determinise(automaton.trim(), budget)
        return deterministic.quotient(word_subsets.future_classes(deterministic, 1, budget))

    monkeypatch.setattr(word_subsets, "minimise", minimise)
    assert complaints("word_operations", tmp_path)


def test_an_inclusion_that_tries_one_tree_is_caught(monkeypatch, tmp_path):
    monkeypatch.setattr(tree_subsets, "included", lambda a, b, _: a.is_empty() or b.accepts(a.witness()))
    assert complaints("tree_operations", tmp_path)


def test_a_wrong_connective_is_caught(monkeypatch, tmp_path):
    monkeypatch.setitem(
        symbolic._TABLES, formula.IFF, [*symbolic._TABLES[formula.IFF][:7], *[formula.TRUE] * 2]
    )
    assert complaints("monadic_formula", tmp_path)


def test_a_fixpoint_that_stops_early_is_caught_by_the_engine_and_by_the_search(monkeypatch, tmp_path):
    def keep_the_initial_set(domain, old, new):
        return old or new

    monkeypatch.setattr(RegularSets, "widen", keep_the_initial_set)
    found = complaints("regular_model", tmp_path)
    assert found and all("not inductive" in complaint for complaint in found)
    monkeypatch.setattr(RegularSets, "includes", lambda *_: True)
    assert any(
        "an unsafe model is proved" in complaint for complaint in complaints("regular_model", tmp_path)
    )
