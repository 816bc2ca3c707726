"""The engine `words` on functions under contract."""

from pathlib import Path

import pytest

from heapwright import Options, check

EXAMPLE = Path(__file__).parents[3] / "examples" / "words" / "contracts.c"


def clauses(result):
    return {part.name.split()[-1]: part.verdict for function in result.functions for part in function.clauses}


def test_example():
    result = check(EXAMPLE, Options(engine="words", timeout=600))
    assert result.verdict == "proved"
    assert [function.name for function in result.functions] == ["reverse", "insert", "pop", "last"]


@pytest.mark.parametrize(
    ("function", "old", "new", "clause"),
    [
        ("reverse", "struct item *done = NULL;", "struct item *done = list; list = NULL;", "turned"),
        (
            "reverse",
            "return done;",
            "if (done && !done->next) { free(done); return 0; } return done;",
            "cells",
        ),
        ("reverse", "return done;", "if (done && !done->next) done->next = done; return done;", "shape"),
        ("insert", "->key < key", "->key > key", "sorted"),
        ("insert", "==> i->key <= i->next->key;", "==> i->key >= i->next->key;", "sorted"),
        ("pop", " && stack->top != \\null", "", "shape"),
        ("last", "return item;", "item->next = NULL; return ring;", "shape"),
    ],
)
def test_a_broken_clause_is_not_proved(tmp_path, function, old, new, clause):
    text = EXAMPLE.read_text()
    assert old in text
    (tmp_path / "list.c").write_text(text.replace(old, new, 1))
    result = check(tmp_path / "list.c", Options(engine="words", function=function, timeout=600))
    assert result.verdict == "refuted" and clauses(result).get(clause) != "proved"
