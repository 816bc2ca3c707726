"""What a back end must know of a program's functions and measures before it starts."""

from __future__ import annotations

from heapwright.forms.viper import Function, Program
from heapwright.forms.viper_calls import components, function_graph


def function_ranks(program: Program) -> dict[str, int]:
    """Numbers the cycles of calls. A function's proof may rely only on functions of a lower rank.

    A function comes after its callees and, if it can, after the functions in the predicates that it unfolds.
    """
    cycles = components(function_graph(program))
    through_predicates = components(function_graph(program, unfold=True))
    keys = {name: (through_predicates[name], cycles[name]) for name in program.functions}
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys.values())))}
    return {name: ranks[key] for name, key in keys.items()}


def reads_heap(function: Function) -> bool:
    return any(node.op == "acc" for clause in function.requires for node in clause.walk())


def has_heights(program: Program) -> bool:
    """Whether some `decreases` clause measures a predicate instance."""
    if "$height" not in program.domain_functions:
        return False
    clauses = [clause for member in program.members() for clause in member.expressions()]
    return any(measure.op == "instance" for c in clauses if c.op == "decreases" for measure in c.args)
