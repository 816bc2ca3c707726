"""Turns inductive definitions into a grammar, and adds the segments that a traversal leaves behind.

A predicate becomes one nonterminal for each way in which its derivations can equate, allocate and use
its parameters (the base pairs of Brotherston, Fuhs, Gorogiannis and Navarro Pérez, 2014). Empty cases
are substituted away. Segments follow Chang and Rival, "Relational inductive shape analysis", 2008.
Disequalities are left out, so a language may be larger than its predicate; `is_exact` says when not.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from heapwright.analysis.stops import NotModelled, Unbounded
from heapwright.budget import Budget
from heapwright.engines.hrg.grammar import (
    CHILD,
    CONCATENATION,
    DEFINING,
    EXIT,
    NULL,
    OTHER,
    SPINE,
    Grammar,
    Nonterminal,
    Part,
    Rule,
    in_matching_order,
)
from heapwright.forms.separation import NIL, Definition, Instance, SymbolicHeap
from heapwright.forms.types import Type
from heapwright.semantics.memory import key_of

_MOST_RULES = 3000


class Base(NamedTuple):
    """As in `Nonterminal`. It is an empty case if it owns nothing."""

    arguments: tuple[int, ...]
    rank: int
    owned: tuple[int, ...]


class Choice(NamedTuple):
    """A symbolic heap with a base for each instance. `same` takes each term to that of its class."""

    heap: SymbolicHeap
    bases: tuple[Base, ...]
    same: dict[str, str]
    owned: list[str]
    used: list[str]


def tentacles(base: Base | Nonterminal, arguments: tuple[str, ...]) -> list[str]:
    return [arguments[base.arguments.index(tentacle)] for tentacle in range(base.rank)]


class Specialiser:
    def __init__(self, definitions: dict[str, Definition], types: dict[str, Type], budget: Budget) -> None:
        self.grammar = Grammar()
        self.definitions = dict(definitions)
        self.types = types
        self.bases: dict[str, list[Base]] = {}
        self.nonterminals: dict[tuple[str, Base], Nonterminal] = {}
        self.budget = budget
        self._segments: dict[tuple[str, str], str] = {}
        self._lacks_rules = False
        self._count = 0
        self.grammar.families = list(definitions)
        self._below = {name: self._reached_from(name) for name in definitions}
        recursive = [name for name in definitions if name in self._below[name]]
        #: The others are for concretisation only: abstraction has no need of them.
        self.folded = [name for name in definitions if any(name in self._below[r] for r in recursive)]
        self._add_segments(definitions)
        self._wholes = {name: name for name in definitions}
        self._wholes |= {name: whole for (whole, _), name in self._segments.items()}
        self._find_bases()
        for definition in self.definitions.values():
            self._add_rules(definition, name_is_declared=definition.name in definitions)
        self._add_concatenations(definitions)
        _find_returning(self.grammar.nonterminals)

    def _reached_from(self, name: str) -> list[str]:
        reached = [name]
        for caller in reached:
            for case in self.definitions[caller].cases:
                reached += [
                    p for p in dict.fromkeys(i.predicate for i in case.instances) if p not in reached[1:]
                ]
        return reached[1:]

    # Segments

    def _add_segments(self, declared: dict[str, Definition]) -> None:
        for whole in declared:
            for hole in self._below[whole]:
                self._segments[whole, hole] = f"{whole}..{'' if hole == whole else hole}"
        for (whole, hole), name in self._segments.items():
            parameters = declared[whole].parameters
            ends = _renamed(declared[hole].parameters, "@")
            cases = [SymbolicHeap(equal=tuple(zip(parameters, ends, strict=True)))] if whole == hole else []
            for case in declared[whole].cases:
                for index, (predicate, arguments) in enumerate(case.instances):
                    rest = case.instances[:index] + case.instances[index + 1 :]
                    if (predicate, hole) in self._segments:
                        spine = Instance(self._segments[predicate, hole], arguments + ends)
                        cases.append(case._replace(instances=(spine, *rest)))
                    elif predicate == hole:
                        cases.append(case._replace(instances=(self._nothing(hole, arguments + ends), *rest)))
            self.definitions[name] = Definition(name, parameters + ends, tuple(cases))

    def _nothing(self, hole: str, arguments: tuple[str, ...]) -> Instance:
        """The empty segment of a predicate that is not recursive."""
        starts = self.definitions[hole].parameters
        ends = _renamed(starts, "@")
        empty = SymbolicHeap(equal=tuple(zip(starts, ends, strict=True)))
        self.definitions[f"{hole}.."] = Definition(f"{hole}..", starts + ends, (empty,))
        return Instance(f"{hole}..", arguments)

    def _add_concatenations(self, declared: dict[str, Definition]) -> None:
        joins: list[Rule] = []
        for (whole, middle), segment in self._segments.items():
            starts, between = declared[whole].parameters, _renamed(declared[middle].parameters, "~")
            rests = [(whole, middle, ())] + [
                (self._segments[whole, hole], name, _renamed(declared[hole].parameters, "@"))
                for (first, hole), name in self._segments.items()
                if first == middle
            ]
            for head, second, ends in rests:
                halves = (Instance(segment, starts + between), Instance(second, between + ends))
                for choice in self.choices(SymbolicHeap(instances=halves)):
                    if all(base.owned for base in choice.bases):
                        rule = self.rule(head, starts + ends, choice, CONCATENATION)
                        self._lacks_rules |= rule is None
                        joins += [rule] if rule else []
                        if rule and whole in self.folded:
                            self.grammar.backward.append(rule)
        if not self._lacks_rules:
            _find_cuts(self.grammar.nonterminals, joins)

    # Bases

    def choices(self, heap: SymbolicHeap) -> Iterator[Choice]:
        """Every consistent way to take a base for each instance."""
        for bases in product(*(self.bases[instance.predicate] for instance in heap.instances)):
            self.budget.spend()
            same = _classes(heap, bases)
            owned = [same[cell.address] for cell in heap.cells]
            used = [same[term] for cell in heap.cells for _, term in cell.fields]
            for base, instance in zip(bases, heap.instances, strict=True):
                ends = [same[term] for term in tentacles(base, instance.arguments)]
                owned += [ends[tentacle] for tentacle in base.owned]
                used += ends
            if len({NIL, *owned}) > len(owned) and all(same[a] != same[b] for a, b in heap.distinct):
                yield Choice(heap, bases, same, owned, used + owned)

    def _find_bases(self) -> None:
        self.bases = {name: [] for name in self.definitions}
        growing = True
        while growing:
            growing = False
            for name, parameters, cases in self.definitions.values():
                for base in [base_of(parameters, choice) for case in cases for choice in self.choices(case)]:
                    if base is not None and base not in self.bases[name]:
                        self.bases[name].append(base)
                        growing = True
                        if base.owned:
                            self._add_nonterminal(name, base)

    def _add_nonterminal(self, name: str, base: Base) -> None:
        twins = sum(known == name for known, _ in self.nonterminals)
        nonterminal = self.nonterminals[name, base] = Nonterminal(name + "'" * twins, *base)
        nonterminal.is_segment = name in self._segments.values()
        self.grammar.nonterminals.append(nonterminal)

    # Rules

    def _add_rules(self, definition: Definition, name_is_declared: bool) -> None:
        name = definition.name
        for case in definition.cases:
            for choice in self.choices(case):
                rule = self.rule(name, definition.parameters, choice, DEFINING) if choice.owned else None
                if rule is None:
                    if choice.owned and name_is_declared:
                        raise NotModelled(
                            f"`{name}` is no grammar: its first parameter must be a cell that reaches the"
                            " others, and each pointer must be NULL, a parameter or one of its cells"
                        )
                    self._lacks_rules |= bool(choice.owned)
                elif not rule.is_trivial():
                    rule.head.rules.append(rule)
                    # A longer segment is a last step and a concatenation, so its own rules only concretise.
                    is_longer = rule.head.is_segment and bool(choice.bases[0].owned)
                    if self._wholes[name] in self.folded and not is_longer:
                        self.grammar.backward.append(rule)

    def rule(self, name: str, parameters: tuple[str, ...], choice: Choice, kind: str) -> Rule | None:
        """None if the heap fits no nonterminal of the predicate, or its root does not reach all of it."""
        self._count += 1
        if self._count > _MOST_RULES:
            raise Unbounded(f"the grammar has more than {_MOST_RULES} rules")
        base = base_of(parameters, choice)
        head = self.nonterminals.get((name, base)) if base else None
        if head is None:
            return None
        classes = dict.fromkeys([*(choice.same[term] for term in tentacles(head, parameters)), *choice.used])
        classes.pop(NIL, None)
        numbers = {NIL: NULL} | {term: number for number, term in enumerate(classes)}
        if any(number >= head.rank and term not in choice.owned for term, number in numbers.items()):
            return None
        variables = {term: numbers.get(other, NULL) for term, other in choice.same.items()}
        parts = in_matching_order(self._parts(choice, variables, head.is_segment), 0)
        for part in parts or ():
            part.family = self.grammar.families.index(self._wholes[name])
        return Rule(head, parts, kind) if parts else None

    def _parts(self, choice: Choice, variables: dict[str, int], is_segment: bool) -> list[Part]:
        parts: list[Part] = []
        roles: dict[str, int] = {}
        for index, (name, arguments) in enumerate(choice.heap.instances):
            base = choice.bases[index]
            if base.owned:
                ends = [variables[term] for term in tentacles(base, arguments)]
                parts.append(Part(ends[0], ends, self.nonterminals[name, base]))
            if is_segment and not index:
                role = SPINE if base.owned else EXIT
            else:
                role = CHILD if base.owned else OTHER
            # A link has a role only if it is plain which instance it leads to.
            roles[arguments[0]] = OTHER if arguments[0] in roles else role
        for cell in choice.heap.cells:
            fields = {field.name: field for field in self.types[cell.kind].scalars()}
            part = Part(variables[cell.address], [])
            part.size = self.types[cell.kind].size
            for name, term in sorted(cell.fields, key=lambda pair: fields[pair[0]].offset):
                part.keys.append(key_of(fields[name].offset, fields[name].type))
                part.targets.append(variables[term])
                part.roles.append(roles.pop(term, OTHER))
                self.grammar.selectors[part.size, part.keys[-1]] = name
            parts.append(part)
        return parts

    def is_exact(self, name: str, arguments_differ: bool) -> bool:
        """Whether each heap of the predicate's nonterminals meets its disequalities too.

        That is so if each sets a cell of its case against NULL, another such cell, or a parameter that
        nothing below allocates, and if `arguments_differ`: no such parameter is one of the cells.
        """
        choices = [
            (definition, choice)
            for below in (name, *self._below[name])
            for definition in [self.definitions[below]]
            for case in definition.cases
            for choice in self.choices(case)
        ]
        needs_outsiders = False
        for definition, choice in choices:
            for pair in choice.heap.distinct:
                free = [choice.same[term] for term in pair if choice.same[term] not in (NIL, *choice.owned)]
                held = [term for term in pair if choice.same[term] in choice.owned]
                if free and not (held and free[0] in [choice.same.get(p) for p in definition.parameters]):
                    return False
                needs_outsiders |= bool(free)
        return not needs_outsiders or (arguments_differ and not any(_may_loop(c) for _, c in choices))


def _may_loop(choice: Choice) -> bool:
    """Whether an instance is given one of its own cells as a parameter that it does not allocate."""
    for base, instance in zip(choice.bases, choice.heap.instances, strict=True):
        terms = [choice.same[term] for term in instance.arguments]
        held = {terms[n] for n, argument in enumerate(base.arguments) if argument in base.owned}
        if any(terms[n] in held for n, argument in enumerate(base.arguments) if argument not in base.owned):
            return True
    return False


def _renamed(parameters: tuple[str, ...], mark: str) -> tuple[str, ...]:
    return tuple(mark + parameter for parameter in parameters)


def _classes(heap: SymbolicHeap, bases: tuple[Base, ...]) -> dict[str, str]:
    pairs = list(heap.equal)
    for base, (_, terms) in zip(bases, heap.instances, strict=True):
        for term, argument in zip(terms, base.arguments, strict=True):
            pairs.append((term, NIL if argument == NULL else terms[base.arguments.index(argument)]))
    same = {term: term for term in (NIL, *heap.free_variables(), *heap.existentials)}
    for left, right in pairs:
        kept, dropped = (same[right], same[left]) if same[right] == NIL else (same[left], same[right])
        if kept != dropped:
            same = {term: kept if other == dropped else other for term, other in same.items()}
    return same


def base_of(parameters: tuple[str, ...], choice: Choice) -> Base | None:
    """None if the heap has cells and its first parameter is none of them."""
    terms = [choice.same.get(parameter, parameter) for parameter in parameters]
    if choice.owned and terms[0] not in choice.owned:
        return None
    classes = [term for term in dict.fromkeys(terms) if term != NIL]
    classes.sort(key=lambda term: term not in choice.used)
    return Base(
        tuple(NULL if term == NIL else classes.index(term) for term in terms),
        sum(term in choice.used for term in classes),
        tuple(number for number, term in enumerate(classes) if term in choice.owned),
    )


def _find_returning(nonterminals: list[Nonterminal]) -> None:
    """A greatest fixpoint, which is sound by induction on derivations."""
    for nonterminal in nonterminals:
        nonterminal.returning = set(nonterminal.owned)
    while failed := [
        (n, t) for n in nonterminals for t in n.returning if not all(_returns(rule, t) for rule in n.rules)
    ]:
        for nonterminal, tentacle in failed:
            nonterminal.returning.remove(tentacle)


def _returns(rule: Rule, tentacle: int) -> bool:
    reached = [tentacle]
    for variable in reached:
        for part in rule.parts:
            entries = (
                [part.targets[t] for t in part.nonterminal.returning] if part.nonterminal else [part.anchor]
            )
            reached += [target for target in part.targets if variable in entries and target not in reached]
    return 0 in reached


def _find_cuts(nonterminals: list[Nonterminal], joins: list[Rule]) -> None:
    """For the tentacles that in every derivation are the root of an instance, on the spine if any."""
    cuttable = {(nonterminal, tentacle) for nonterminal in nonterminals for tentacle in nonterminal.owned[1:]}

    def passes_down(rule: Rule, tentacle: int) -> bool:
        part = next(part for part in rule.parts if tentacle in part.owned())
        inner = part.nonterminal
        if inner is None or inner.is_segment != rule.head.is_segment:
            return False
        return part.anchor == tentacle or any(
            (inner, t) in cuttable for t in inner.owned if part.targets[t] == tentacle
        )

    while failed := {(n, t) for n, t in cuttable if not all(passes_down(rule, t) for rule in n.rules)}:
        cuttable -= failed
    for head, tentacle in cuttable:
        head.cuts[tentacle] = [
            rule for rule in joins if rule.head is head and rule.parts[1].anchor == tentacle
        ]
