"""Decides WS1S and WS2S: a formula is valid if its automaton gives no word or tree the value false."""

from __future__ import annotations

from heapwright.automata.formula import FALSE, TRUE
from heapwright.automata.symbolic import Compiler, Example
from heapwright.budget import Budget
from heapwright.forms.monadic import Problem
from heapwright.result import Finding, Result, Stats


def decide(problem: Problem, budget: Budget) -> Result:
    if problem.on_trees:
        from heapwright.automata.symbolic_tree import tree_atom as atoms
    else:
        from heapwright.automata.symbolic_word import word_atom as atoms
    compiler = Compiler(atoms, budget)
    compiled = compiler.compile(problem.formula)
    against, model = (compiled.automaton.example(value, budget) for value in (FALSE, TRUE))
    result = Result("", "proved", stats=Stats("forest" if problem.on_trees else "words", compiler.largest))
    result = result._replace(notes=problem.notes)
    if against is None and model is None:
        message = "no values meet the assertions and restrictions, so the formula says nothing"
        return result._replace(verdict="failed", findings=(Finding("vacuous", problem.position, message),))
    if against is None:
        return result
    notes = _describe("counterexample", against, problem, compiled.variables)
    if model is not None:
        notes += _describe("satisfying example", model, problem, compiled.variables)
    message = "the formula is unsatisfiable" if model is None else "the formula is not valid"
    finding = Finding("not-valid", problem.position, message, notes=tuple(notes))
    return result._replace(verdict="refuted", findings=(finding,))


def _describe(title: str, example: Example, problem: Problem, levels: list[int]) -> list[str]:
    roots = tuple(problem.universes.values()) or ("",)
    size = sum(str(place).startswith(roots) for place in example.letters)
    lines = [f"a {title} of least {'size' if problem.on_trees else 'length'} ({size}):"]
    for name, order, number in problem.variables:
        bit = 1 << levels.index(number) if number in levels else 0
        members = [_spell(place, problem) for place, letter in example.letters.items() if letter & bit]
        if order == 0:
            lines.append(f"  {name} = {'true' if example.truths & bit else 'false'}")
        else:
            lines.append(f"  {name} = {members[0] if order == 1 else '{' + ','.join(members) + '}'}")
    return lines


def _spell(place: int | str, problem: Problem) -> str:
    if isinstance(place, int):
        return str(place)
    root = "root"
    for name, path in problem.universes.items():
        if place.startswith(path):
            root, place = f"root({name})", place[len(path) :]
            break
    return f"{root}.{place}" if place else root
