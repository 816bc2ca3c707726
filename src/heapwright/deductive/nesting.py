"""What follows from one predicate instance being folded inside another.

A predicate is a least fixed point, so no instance lies inside itself: after `unfold list(x)`, `x.next` is
not `x`, even if the list holds only wildcards. And a new object is in no instance that was held before it
was made, unless a quantified permission ranges over all objects, and so over that one too. An instance is a
`Node`, which is a function of its snapshot and its arguments.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from heapwright.deductive.assertions import simple_conjuncts
from heapwright.deductive.results import Member
from heapwright.deductive.symbols import symbol
from heapwright.deductive.theory import Theory
from heapwright.forms.viper import (
    INT,
    REF,
    Expr,
    Method,
    Program,
    Variable,
    conjuncts,
    free_variables,
    is_pure,
)
from heapwright.forms.viper_calls import components, reachable
from heapwright.smt.terms import TRUE, all_equal, call, conjunction, negation

NODE = "Node"
_A, _B, _C, _R, _NEW = ("a", NODE), ("b", NODE), ("c", NODE), ("r", "Ref"), ("new", "Ref")


class Parent(NamedTuple):
    """An instance that is folded or unfolded."""

    name: str
    node: str
    allocates: bool  #: whether the member makes objects, so that it matters what the instance refers to


class Nesting:
    """`snapshot` is the back end's sort for the values of instances."""

    def __init__(self, program: Program, theory: Theory, snapshot: str) -> None:
        self._program = program
        self._theory = theory
        self._snapshot = snapshot
        bodies = {name: p.body.walk() if p.body else [] for name, p in program.predicates.items()}
        graph = {name: [n.name for n in nodes if n.op == "predicate"] for name, nodes in bodies.items()}
        users: dict[str, list[str]] = {name: [] for name in graph}
        for name, inner in graph.items():
            for each in inner:
                users[each].append(name)
        loose = [
            name for name, nodes in bodies.items() if any(n.op in ("wand", "inhale_exhale") for n in nodes)
        ]
        self._bodies, self._users = bodies, users
        self._loose = reachable(loose, users)
        self._opaque = reachable(loose + [name for name, nodes in bodies.items() if not nodes], users)
        self._cycles = components(graph)
        self._recursive = {
            n for n, inner in graph.items() if any(self._cycles[i] == self._cycles[n] for i in inner)
        }
        self._declare()

    def _declare(self) -> None:
        library = self._theory.library
        library.sort(NODE)
        for relation in ("node.child", "node.inside"):
            library.function(relation, (NODE, NODE), "Bool")
        for relation in ("node.refers", "node.precedes"):
            library.function(relation, (NODE, "Ref"), "Bool")
        child, inside, precedes = "(node.child a b)", "(node.inside a b)", "(node.precedes a new)"
        library.law((_A, _B), f"(=> {child} {inside})", child, free=True)
        for binders, second, first, conclusion in (
            ((_A, _B, _C), "(node.child b c)", inside, "(node.inside a c)"),
            ((_A, _B, _NEW), child, precedes, "(node.precedes b new)"),
            ((_A, _R, _NEW), "(node.refers a r)", precedes, "(not (= r new))"),
        ):
            library.law(binders, f"(=> (and {first} {second}) {conclusion})", f"{first} {second}")

    def is_determined(self, kind: str, name: str) -> bool:
        """Whether fields alone decide a resource's value, with no wand or abstract predicate."""
        return kind == "field" or (kind == "predicate" and name not in self._opaque)

    def matters(self, name: str, allocates: bool) -> bool:
        """Whether `holds` says anything of what this predicate's body holds."""
        return name not in self._loose and (allocates or name in self._recursive)

    def node(self, name: str, snapshot: str, args: Sequence[str]) -> str:
        """Empty if nothing is to be said of this predicate."""
        if name in self._loose:
            return ""
        function, library = f"node.of.{symbol(name)}", self._theory.library
        if function not in library.declarations:
            sorts = [self._theory.sort(each.type) for each in self._program.predicates[name].parameters]
            library.function(function, [self._snapshot, *sorts], NODE)
            xs, ys = [[f"{letter}{index}" for index in range(len(sorts))] for letter in "xy"]
            binders = list(zip(["s", "t", *xs, *ys], [self._snapshot] * 2 + sorts * 2, strict=True))
            inside = call("node.inside", call(function, "s", *xs), call(function, "t", *ys))
            library.law(binders, f"(=> {inside} {negation(all_equal(xs, ys))})", inside, free=True)
        return call(function, snapshot, *args)

    def holds(self, parent: Parent, kind: str, name: str, args: Sequence[str], value: str) -> str:
        """What to assume of a resource of which the parent's body holds a positive amount."""
        if kind == "predicate" and (parent.allocates or self._cycles[name] == self._cycles[parent.name]):
            facts = [call("node.child", parent.node, self.node(name, value, args))]
            types = [each.type for each in self._program.predicates[name].parameters]
        elif kind == "field" and parent.allocates:
            facts, types = [], [REF, self._program.fields[name].type]
        else:
            return TRUE
        references = [term for term, type in zip((*args, value), types, strict=False) if type == REF]
        return conjunction(
            facts + [call("node.refers", parent.node, r) for r in references if parent.allocates]
        )

    def precedes(self, name: str, snapshot: str, args: Sequence[str], new: str) -> str:
        """That the instance was held before the object was made."""
        node = "" if name in self._holders_of_all else self.node(name, snapshot, args)
        return call("node.precedes", node, new) if node else TRUE

    def unseen(self, kind: str, name: str, args: Sequence[str], value: str, new: str) -> str:
        """What a new object tells of each instance of a resource that is held, however many those are."""
        excludes = self._theory.excludes
        if kind == "wand" or name in self._held_of_all:
            return TRUE
        if kind == "field":
            return excludes(self._program.fields[name].type, value, new)
        pairs = zip(self._program.predicates[name].parameters, args, strict=True)
        apart = [excludes(parameter.type, arg, new) for parameter, arg in pairs]
        return conjunction([*apart, self.precedes(name, value, args, new)])

    @cached_property
    def _held_of_all(self) -> set[str]:
        """The fields and predicates that a permission may give for every object."""
        expressions = (expr for member in self._program.members() for expr in member.expressions())
        return set(_boundless(node for expr in expressions for node in expr.walk()))

    @cached_property
    def _holders_of_all(self) -> set[str]:
        """The predicates that have such a permission inside."""
        holders = [name for name, nodes in self._bodies.items() if any(_boundless(nodes))]
        return set(reachable(holders, self._users))


def _boundless(nodes: Iterable[Expr]) -> Iterator[str]:
    """The resources of the quantified permissions that are not seen to have finitely many instances."""
    for node in (node for node in nodes if node.op == "forall" and not is_pure(node)):
        for part in (part for part in simple_conjuncts(node, False) if not is_pure(part)):
            condition, resource = part.args[0].args
            if resource.op == "acc" and not all(_is_bounded(each, condition) for each in part.bound):
                yield resource.args[0].name


def _is_bounded(variable: Variable, condition: Expr) -> bool:
    """It is in a collection, or an integer with a limit on each side."""
    sides = set()
    for fact in conjuncts(condition):
        if fact.op == "in" and fact.args[0].op == "var" and fact.args[0].name == variable.name:
            return True
        for index, side in enumerate(fact.args if fact.op in ("<", "<=", ">", ">=") else ()):
            if variable.type == INT and variable.name in free_variables(side):
                sides.add(index == fact.op.startswith(">"))
    return len(sides) == 2


def allocates(member: Member) -> bool:
    return (
        isinstance(member, Method)
        and member.body is not None
        and any(s.op == "new" for s in member.body.walk())
    )
