"""Termination of functions that were each checked by themselves. Most of those have no inferred measure."""

from __future__ import annotations

from heapwright.forms.flow import Flow, call_graph, components
from heapwright.forms.program import Program
from heapwright.result import Part, Result, worst

_REASON = "it was not shown to end: a measure is inferred only from `main`, or under a shape contract"


def requiring_termination(program: Program, result: Result) -> Result:
    """A proof stands if it has variants, or if the function reaches no loop, recursion or bare contract."""
    graph, looping = call_graph(program), set[str]()
    for names in components(graph):
        own = [program.functions[name] for name in names if name in program.functions]
        is_contract = any(function.annotations and not function.code for function in own)
        own = [function for function in own if function.code and not function.is_model]
        recurs = bool(own) and (len(names) > 1 or names[0] in graph[names[0]])
        if (
            is_contract
            or recurs
            or any(any(Flow(each).is_head) for each in own)
            or any(graph[n] & looping for n in names)
        ):
            looping.update(names)
    places = {function.position for name, function in program.functions.items() if name in looping}

    def judged(part: Part) -> Part:
        may_loop = part.name in looping or part.position in places
        is_open = part.verdict == "proved" and may_loop and not part.ends
        return part._replace(verdict="unknown", reason=_REASON) if is_open else part

    parts = tuple(map(judged, result.functions))
    if parts == result.functions and (parts or not looping):
        return result
    verdict = worst([result.verdict, "unknown"])
    return result._replace(verdict=verdict, functions=parts, reason=result.reason or _REASON)
