"""Which members of a Viper program depend on which."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf

from heapwright.budget import Budget
from heapwright.forms.viper import Expr, Program
from heapwright.temporal import spaces


def functions_called(program: Program, exprs: Iterable[Expr], unfold: bool = True) -> list[str]:
    """With `unfold`, also the functions in the bodies of the predicates that the expressions unfold."""
    names: dict[str, None] = {}
    waiting, opened = list(exprs), set()
    while waiting:
        for node in waiting.pop().walk():
            if node.op == "call":
                names[node.name] = None
            elif unfold and node.op == "unfolding" and node.args[0].args[0].name not in opened:
                opened.add(node.args[0].args[0].name)
                waiting += program.predicates[node.args[0].args[0].name].expressions()
    return list(names)


def function_graph(program: Program, unfold: bool = False) -> dict[str, list[str]]:
    return {name: functions_called(program, f.expressions(), unfold) for name, f in program.functions.items()}


def method_graph(program: Program) -> dict[str, list[str]]:
    return {
        name: [s.name for s in method.body.walk() if s.op == "call"] if method.body else []
        for name, method in program.methods.items()
    }


def reachable(roots: Iterable[str], graph: dict[str, list[str]]) -> set[str]:
    found, waiting = set(roots), list(roots)
    while waiting:
        for name in graph[waiting.pop()]:
            if name not in found:
                found.add(name)
                waiting.append(name)
    return found


def components(graph: dict[str, list[str]]) -> dict[str, int]:
    """Numbers the strongly connected components, callees before their callers."""
    found = spaces.components(graph, graph.__getitem__, Budget(inf))
    return {name: number for number, component in enumerate(found) for name in component}


def member_graph(program: Program) -> dict[str, list[str]]:
    """The members whose contracts or definitions each one's proof may use.

    A call of the method m leads to the further node `m contract`, since its body does not matter there.
    """

    def named(exprs: Iterable[Expr]) -> list[str]:
        return [node.name for expr in exprs for node in expr.walk() if node.op in ("call", "predicate")]

    everywhere = named(axiom for domain in program.domains.values() for axiom in domain.axioms)
    graph = {member.name: named(member.expressions()) + everywhere for member in program.members()}
    for name, callees in method_graph(program).items():
        method = program.methods[name]
        graph[f"{name} contract"] = named(method.requires + method.ensures)
        graph[name] += [f"{callee} contract" for callee in callees]
    return graph
