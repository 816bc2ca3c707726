"""The definitions of the predicates that invariants mention. They are among a result's notes:

where
  list1(x) :=
       x |-> {next: NULL}
    or x |-> {next: e1} * list1(e1)
"""

from __future__ import annotations

from heapwright.result import Result


def split(notes: tuple[str, ...]) -> tuple[dict[str, list[str]], tuple[str, ...]]:
    """The lines that define each predicate, by its name, and the other notes. A proof keeps its own."""
    defined: dict[str, list[str]] = {}
    rest: list[str] = []
    is_definition = is_proof = False
    for line in notes:
        if not line.startswith(" "):
            is_definition, is_proof = line == "where" and not is_proof, line.startswith("proof of ")
        if not is_definition:
            rest.append(line)
        elif line.startswith("    "):
            defined[next(reversed(defined))].append(line[2:])
        elif line != "where":
            defined[line.strip().partition("(")[0]] = [line[2:]]
    return defined, tuple(rest)


def without_invariants(result: Result) -> Result:
    """For the terminal, when they were found only for the page."""
    return result._replace(invariants=(), notes=split(result.notes)[1])
