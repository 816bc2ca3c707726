"""Whether a claim holds of every heap that a state with predicates stands for."""

from __future__ import annotations

from collections.abc import Callable

from heapwright.engines.sl.contracts.ghosts import ORIGIN, freed_key
from heapwright.engines.sl.contracts.matching import Goal, Stuck, name_of
from heapwright.engines.sl.contracts.production import origins
from heapwright.engines.sl.contracts.reading import Reader, Scope
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.rules import Grammar, Rule
from heapwright.forms.commands import HEAP, STATIC
from heapwright.forms.obligation import CELL, Claim, Entry, Path, Reach, Shape, Universal, paths_in
from heapwright.forms.types import Type
from heapwright.semantics.memory import LITERAL, Block, Pointer, State
from heapwright.temporal.formulas import atoms


class Judge:
    """`entails` is asked about shapes on which matching got stuck."""

    def __init__(self, reader: Reader, entails: Callable[[State, list[Goal]], bool]) -> None:
        self._reader = reader
        self._machine = reader.machine
        self._entails = entails
        self._passes: dict[tuple[Universal, object], bool] = {}
        self.observe: Callable[[State, list[Goal]], None] = lambda state, goals: None

    def objection(self, state: State, claim: Claim, scope: Scope) -> str:
        """Empty if the claim holds."""
        reader = self._reader
        if claim.temporal:
            return "temporal clauses are for hrg"
        if any(shape.kind == "graph" for shape in claim.shapes):
            return "`\\graph` has no inductive definition"
        if not self.has_shapes(state.copy(), claim.shapes, scope):
            return "the shapes do not follow from the invariant"
        if not all(reader.holds(state, fact, scope) for fact in claim.facts):
            return "a fact does not follow from the invariant"
        if not all(self._is_same(state.copy(), now, before, scope) for now, before in claim.same_nodes):
            return "the two sets of nodes may differ"
        if not all(self._is_universal(state.copy(), universal, scope) for universal in claim.universals):
            return "some cell may break the `\\forall`"
        return ""

    def has_shapes(self, state: State, shapes: tuple[Shape, ...], scope: Scope) -> bool:
        reader = self._reader
        paths = [root for shape in shapes for root in shape.roots]
        for certain in reader.without_options(state) if shapes else ():
            for case, values in reader.all_values(certain, paths, scope):
                goals = []
                for shape in shapes:
                    roots, values = values[: len(shape.roots)], values[len(shape.roots) :]
                    if shape.kind != "valid":
                        goals.append((shape.predicate, tuple(name_of(case, root) for root in roots)))
                    elif not all(
                        _is_valid(cell, roots[0], shape.owner) for cell in reader.cells(case, roots[0])
                    ):
                        return False
                for opened in reader.without_options(case):
                    self.observe(opened, goals)
                    try:
                        reader.matcher.match(opened, goals)
                    except Stuck:
                        if not self._entails(opened, goals):
                            return False
        return True

    def _is_intact(self, state: State, nodes: Entry) -> bool:
        flags = state.blocks[self._machine.ghost].cells
        return not state.has_lost and not any(freed_key(shape) in flags for shape in nodes.shapes)

    def _is_same(self, state: State, now: Reach, before: Entry, scope: Scope) -> bool:
        reader, wanted = self._reader, set(before.shapes)
        for case, roots in reader.all_values(state, now.roots, scope):
            if any(root is None for root in roots) or case.hides_pointer or not self._is_intact(case, before):
                return False
            surely, possibly = reader.surely_reached(case, roots), reader.possibly_reached(case, roots)
            for number, block in case.blocks.items():
                found = origins(reader, block)
                if (number in possibly and not found <= wanted) or (number not in surely and found & wanted):
                    return False
        return True

    def _is_universal(self, state: State, universal: Universal, scope: Scope) -> bool:
        reader, nodes = self._reader, universal.nodes
        if isinstance(nodes, Entry):
            return self._is_intact(state, nodes) and all(
                self._pass(state, n, universal, scope) for n in state.blocks
            )
        return all(
            not case.hides_pointer
            and all(root is not None for root in roots)
            and all(
                self._pass(case, number, universal, scope) for number in reader.possibly_reached(case, roots)
            )
            for case, roots in reader.all_values(state, nodes.roots, scope)
        )

    def _pass(self, state: State, number: int, universal: Universal, scope: Scope) -> bool:
        block = state.blocks[number]
        if not isinstance(block, PredicateInstance):
            if not block.alive or not _concerns(universal, block.size, block.type, block.cells.get(ORIGIN)):
                return True
            return self._reader.holds(state, universal.body, {**scope, Path(CELL): Pointer(number, 0)})
        is_local = all(len(path.hops) < 2 for atom in atoms(universal.body) for path in paths_in(atom))
        if not is_local and not all(state.blocks[argument].alive for argument in block.arguments):
            return False
        book = self._machine.book
        for rule in (book.rules[id] for id in block.grammar.rule_ids() if number == block.root):
            content = rule.content
            if content.is_alive and _concerns(
                universal, content.size, content.type, dict(content.data).get(ORIGIN)
            ):
                key = (universal, rule if is_local else (rule, block.grammar))
                if key not in self._passes:
                    self._passes[key] = self._rule_passes(rule, block.grammar, universal)
                if not self._passes[key]:
                    return False
        return True

    def _rule_passes(self, rule: Rule, grammar: Grammar, universal: Universal) -> bool:
        """Judges the rule's cell alone, with cells of which nothing is known at its parameters."""
        machine, state = self._machine, State()
        for _ in range(machine.globals):
            state.add(Block(0, STATIC))
        root, *arguments = [
            state.add(Block(universal.owner.size, HEAP)) for _ in range(len(rule.signature) + 1)
        ]
        counts = [state.numbers.fresh(0, most, True) for most in machine.unfolder.most_cells]
        PredicateInstance(
            machine.book.grammar(frozenset([rule.id]), grammar.edges), root, tuple(arguments), counts
        ).enter(state.blocks)
        cell = Pointer(root, 0)
        return all(
            self._reader.holds(case, universal.body, {Path(CELL): cell})
            for case in self._reader.cells(state, cell)
        )


def _concerns(universal: Universal, size: object, type: Type | None, origin: object) -> bool:
    if isinstance(universal.nodes, Entry) and origin not in universal.nodes.shapes:
        return False
    # The type that was learnt for a block is no proof that it is never used at another of its size.
    is_other = origin is not None and type is not None and type is not universal.owner
    return not is_other and not (isinstance(size, int) and size < universal.owner.size)


def _is_valid(state: State, pointer: object, type: Type) -> bool:
    if not isinstance(pointer, Pointer) or pointer.index is not None:
        return False
    block = state.blocks[pointer.block]
    fits = isinstance(block.size, int) and 0 <= pointer.offset <= block.size - type.size
    return fits and block.alive and block.storage != LITERAL
