"""Explicit state spaces, runs through them, and the searches that both logics need.

Every run is infinite: one that reaches a state without successors stutters there for ever.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from heapwright.budget import Budget

V = TypeVar("V", bound=Hashable)


class Space(NamedTuple):
    """States are the indices of `successors`.

    `holds(atom, state)` may be None for an abstract state that leaves the atom open. A formula is
    then confirmed only if it holds however the open atoms turn out.
    """

    initial: Sequence[int]
    successors: Sequence[Sequence[int]]
    holds: Callable[[Hashable, int], bool | None]

    def after(self, state: int) -> Sequence[int]:
        return self.successors[state] or (state,)


class Run(NamedTuple):
    """`prefix`, then `cycle` for ever. An empty `cycle` means that the prefix alone makes the point."""

    prefix: tuple[int, ...]
    cycle: tuple[int, ...] = ()


def shortest_path(
    starts: Iterable[V], after: Callable[[V], Iterable[V]], is_goal: Callable[[V], bool], budget: Budget
) -> list[V]:
    """From a start to a goal, both included; empty if there is none."""
    parents: dict[V, V] = {start: start for start in starts}
    queue = list(parents)
    for vertex in queue:
        budget.spend()
        if is_goal(vertex):
            path = [vertex]
            while parents[path[-1]] != path[-1]:
                path.append(parents[path[-1]])
            return path[::-1]
        for successor in after(vertex):
            if successor not in parents:
                parents[successor] = vertex
                queue.append(successor)
    return []


def components(starts: Iterable[V], after: Callable[[V], Iterable[V]], budget: Budget) -> Iterator[list[V]]:
    """The strongly connected components that the starts reach, successors first (Gabow's method)."""
    place: dict[V, int] = {}  # on `open_`, or -1 once the vertex's component is complete
    open_: list[V] = []
    roots: list[int] = []
    stack: list[tuple[int, Iterator[V]]] = [(-1, iter(starts))]
    while stack:
        budget.spend()
        index, remaining = stack[-1]
        for vertex in remaining:
            if vertex not in place:
                place[vertex] = len(open_)
                roots.append(len(open_))
                stack.append((len(open_), iter(after(vertex))))
                open_.append(vertex)
                break
            while roots and 0 <= place[vertex] < roots[-1]:
                roots.pop()
        else:
            stack.pop()
            if roots and roots[-1] == index:
                component = open_[roots.pop() :]
                del open_[index:]
                place.update(dict.fromkeys(component, -1))
                yield component
