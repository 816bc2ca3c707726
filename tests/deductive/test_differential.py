"""Seeded slices of the two differential benchmarks, and faults planted to show that they would be seen."""

import runpy
import shutil
from collections import Counter
from itertools import islice
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAMS = ROOT / "tests" / "engines" / "symex" / "programs"
VIPER = runpy.run_path(str(ROOT / "bench" / "viper_differential.py"))
needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="the oracle is a native run")


@pytest.mark.parametrize(
    "path",
    [PROGRAMS / f"{name}.vpr" for name in ("functions", "quantified", "permissions", "control")]
    + [ROOT / "examples" / "viper" / "last.vpr"],
    ids=lambda path: path.stem,
)
def test_the_engines_agree_on_viper_mutants(path):
    seen = set()
    for mutant in VIPER["compare"](path, 25, 0, 300):
        assert not VIPER["disagreements"](mutant), mutant.text
        seen.update(*mutant.verdicts.values())
    assert {"proved", "failed"} <= seen


@pytest.mark.parametrize(
    ("target", "fault", "prover"),
    [
        ("symex.consume.check_held", lambda *_: None, "symex"),
        ("vcgen.viper.assertions.subtract", lambda out, state, portion: state, "vcgen"),
    ],
)
def test_a_fault_in_a_viper_engine_is_caught(tmp_path, monkeypatch, target, fault, prover):
    path = tmp_path / "halves.vpr"
    path.write_text(
        """field f: Int
        method m(s: Set[Ref]) requires forall x: Ref :: x in s ==> acc(x.f)
        {
          exhale forall x: Ref :: x in s ==> acc(x.f, 1/2)
          exhale forall x: Ref :: x in s ==> acc(x.f, 1/2)
        }"""
    )
    assert not any(map(VIPER["disagreements"], VIPER["compare"](path, 12, 0, 300)))
    monkeypatch.setattr(f"heapwright.engines.{target}", fault)
    caught = [mutant for mutant in VIPER["compare"](path, 12, 0, 300) if VIPER["disagreements"](mutant)]
    assert {VIPER["ENGINES"][mutant.verdicts["m"].index("proved")] for mutant in caught} == {prover}


@pytest.fixture
def outcomes(monkeypatch, tmp_path):
    """What becomes of the first mutants of the programs that define these functions."""
    folder = ROOT / "bench" / "acsl_differential"
    monkeypatch.syspath_prepend(folder)
    bench = runpy.run_path(str(folder / "__main__.py"))

    def judged(count, *names):
        seeds = [seed for seed in bench["SEEDS"] if any(f" {name}(" in seed for name in names)]
        return (bench["judge"](text, tmp_path, 300)[0] for text in islice(bench["mutants"](0, seeds), count))

    return judged


@needs_gcc
def test_proved_acsl_mutants_run_correctly(outcomes):
    tally = Counter(
        outcomes(70, "magnitude", "wrapping", "order", "twice", "grow", "find", "fill", "doubled")
    )
    assert "WRONG" not in tally
    assert tally["confirmed"] >= 10 and tally["refuted"] >= 10


@needs_gcc
@pytest.mark.parametrize(
    ("target", "fault", "program"),
    [
        ("steps.StepTranslator._check_valid", lambda *_: None, "find"),
        ("arithmetic.wrap", lambda term, *_: term, "wrapping"),
        ("contracts.ContractTranslator._check_frame", lambda *_: None, "apart"),
    ],
)
def test_a_fault_in_vcgen_for_c_is_caught(outcomes, monkeypatch, target, fault, program):
    monkeypatch.setattr(f"heapwright.engines.vcgen.c.{target}", fault)
    assert "WRONG" in outcomes(100, program)
