"""Reads `.rmc` files. The first statement says what a configuration is: a word, a tree or a process term."""

from __future__ import annotations

from typing import Any

from heapwright.budget import Budget
from heapwright.forms.regular import Model
from heapwright.frontends.rmc.blocks import LEXICON
from heapwright.syntax.source import load


def read_model(path: str, budget: Budget) -> Model[Any, Any]:
    tokens = LEXICON.scan(load(path))
    if tokens[0].text == "trees":
        from heapwright.frontends.rmc.trees import TreeReader

        return TreeReader(tokens, budget).model()
    if tokens[0].text == "processes":
        from heapwright.frontends.rmc.processes import ProcessReader

        return ProcessReader(tokens).model()
    from heapwright.frontends.rmc.words import WordReader

    return WordReader(tokens, budget).model()
