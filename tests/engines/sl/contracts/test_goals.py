import re
from pathlib import Path

import pytest

import heapwright
from heapwright.budget import Budget
from heapwright.engines.sl.prover import Prover
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.pipelines.functions import only_task
from heapwright.result import GaveUp

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[3] / "examples" / "contracts"
BROKEN = HERE.parents[1] / "bounded" / "contracts" / "broken.c"
PROVED = ["lists", "doubly_linked", "trees", "bubble", "pairs", "table", "callees"]


def check(path, **options):
    return heapwright.check(str(path), Options(engine="sl", timeout=600, **options))


@pytest.mark.parametrize(
    "path", [HERE / "holds.c", *(EXAMPLES / f"{name}.c" for name in PROVED)], ids=lambda p: p.stem
)
def test_true_contracts_are_proved(path):
    result = check(path)
    assert (result.verdict, result.reason) == ("proved", "")


@pytest.mark.parametrize(
    "function", re.findall(r"(\w+)\([^()]*\) \{ // (?!nontermination)", BROKEN.read_text())
)
def test_without_the_search_no_refuted_clause_is_proved(function):
    options = Options(engine="bounded", function=function, timeout=600)
    clauses = heapwright.check(str(BROKEN), options).functions[0].clauses
    refuted = {clause.name for clause in clauses if clause.verdict == "refuted"}
    try:
        result = Prover(only_task(read(str(BROKEN), options), options)).run(Budget(600, 100_000))
        proved = {"safety", *(part.name for part in result.functions if part.verdict == "proved")}
    except GaveUp:
        proved = set()
    assert refuted
    assert not refuted & proved


def test_a_built_in_shape_is_too_weak_where_the_users_own_is_enough(tmp_path):
    weaker = tmp_path / "pairs.c"
    weaker.write_text(
        (EXAMPLES / "pairs.c").read_text().replace("requires even(x)", "requires \\list(x, next)")
    )
    assert [finding.id for finding in check(weaker).findings] == ["invalid-deref"]


def test_the_proof_leads_from_requires_to_ensures():
    text = "\n".join(check(EXAMPLES / "pairs.c", show_proof=True).notes)
    landmarks = ["lemma even_is_a_list", "it starts in", "each run keeps", "|- \\list(x, next)", "\nwhere"]
    assert [text.index(landmark) for landmark in landmarks] == sorted(map(text.index, landmarks))
    assert "by the induction hypothesis" in text


def test_a_proof_that_sticks_shows_its_sequent():
    options = Options(function="behead", show_proof=True)
    text = "\n".join(Prover(only_task(read(str(BROKEN), options), options)).run(Budget(600)).notes)
    assert re.search(r"is stuck, as the shapes do not follow.*\n.*freed.* \|- \\dlist", text)
