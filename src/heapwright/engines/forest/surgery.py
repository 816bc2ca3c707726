# compiled: forest
"""Exact operations deep inside a tree automaton: cutting at an exported cell, and grafting at imports.

Both fold the boxes on the way to the spot anew. The trees that result may differ in their signature
and in the order of their ports, so an operation has several outcomes, whose union is exact. They
are found bottom-up, as a least fixpoint, so none is empty.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final

from heapwright.budget import Budget
from heapwright.engines.forest.alphabet import Alphabet
from heapwright.engines.forest.boxes import Cell, Component, Language, Names, Transition
from heapwright.engines.forest.constants import Datum
from heapwright.engines.forest.pieces import is_implied
from heapwright.engines.forest.selectors import NEVER

#: In place of a port: a cut at any cell below the top.
ANYWHERE: Final = -1


class Outcome:
    """`tree` is the result or, after a cut, the part above `lower`."""

    def __init__(self, tree: Component, lower: Component | None) -> None:
        self.tree = tree
        self.lower = lower


class _Request:
    """An operation on the trees of a language. Names begin with its ports, and there are `size` of them."""

    def __init__(self, language: Language, size: int) -> None:
        self.language = language
        self.size = size
        self.cut = 0  #: the port to cut at, if this is a cut
        self.grafts: list[Component] = []
        self.shared: list[int] = []
        self.dead: list[int] = []
        self.outcomes: dict[Hashable, Outcome] = {}
        self.known: set[Hashable] = set()
        self.clients: list[_Request] = []


class Surgeon:
    def __init__(self, alphabet: Alphabet, dangling: Datum, budget: Budget) -> None:
        self.budget = budget
        self._alphabet = alphabet
        self._dangling = dangling  #: the constant for a pointer to a block that has ended
        self._requests: dict[Hashable, _Request] = {}
        self._stale: dict[_Request, None] = {}
        self._unfinished: list[Hashable] = []

    def cut(self, language: Language, port: int) -> list[Outcome]:
        """Makes an exported cell the top of a tree of its own. New cut-points are named after the ports."""
        return self._solve(self._cutting(language, port))

    def graft(
        self, tree: Component, grafts: list[Component], shared: set[int], dead: set[int]
    ) -> list[Component]:
        """Hangs in trees whose tops it imports, hides what is not `shared`, and drops `dead` imports."""
        request, names = self._grafting(tree, grafts, shared, dead)
        if request is None:
            return [tree]
        return [outcome.tree.renamed(names) for outcome in self._solve(request)]

    def forget_unfinished(self) -> None:
        """After an interruption, the outcomes of the last operation may be incomplete."""
        for key in self._unfinished:
            del self._requests[key]
        self._unfinished, self._stale = [], {}

    def without(self, cell: Cell, targets: Names, dead: set[int]) -> tuple[Cell, Names]:
        """The cell, with a constant for each pointer to a dead block."""
        if not dead or dead.isdisjoint(targets):
            return cell, targets
        constants = dict(cell.constants)
        for index, link in enumerate(cell.links):
            if targets[index] in dead and link[0] >= 0 and not is_implied(self._dangling, cell.layout.fill):
                constants[link[0]] = self._dangling
        links = [link for index, link in enumerate(cell.links) if targets[index] not in dead]
        cell = self._alphabet.cell(cell.layout, [(key, constants[key]) for key in sorted(constants)], links)
        return cell, tuple([name for name in targets if name not in dead])

    def _solve(self, request: _Request) -> list[Outcome]:
        while self._stale:
            current = self._stale.popitem()[0]
            count = len(current.outcomes)
            for transition in current.language.transitions:
                if current.cut:
                    self._cut_below(current, transition)
                else:
                    self._graft_below(current, transition)
            if len(current.outcomes) > count:
                for client in current.clients:
                    self._stale[client] = None
        for key in self._unfinished:
            self._requests[key].known = set()
            self._requests[key].clients = []
        self._unfinished = []
        return list(request.outcomes.values())

    def _register(self, key: Hashable, request: _Request) -> _Request:
        self._requests[key] = request
        self._stale[request] = None
        self._unfinished.append(key)
        return request

    def _consult(self, request: _Request, client: _Request) -> list[Outcome]:
        if client not in request.clients:
            request.clients.append(client)
        return list(request.outcomes.values())

    def _record(
        self, request: _Request, transition: Transition, names: Names, lower: Component | None
    ) -> None:
        self.budget.spend(2)
        signature = transition.rule.target
        key = (signature, names) if lower is None else (signature, names, lower.language, lower.names)
        outcome = request.outcomes.get(key)
        if outcome is None:
            outcome = request.outcomes[key] = Outcome(Component(Language(signature), names), lower)
        entry = (outcome, transition.rule, transition.children)
        if entry not in request.known:
            request.known.add(entry)
            outcome.tree.language.transitions.append(transition)

    # Cutting

    def _cutting(self, language: Language, port: int) -> _Request:
        request = self._requests.get((language, port))
        if request is None:
            request = self._register((language, port), _Request(language, len(language.signature.roles)))
            request.cut = port
        return request

    def _cut_below(self, request: _Request, transition: Transition) -> None:
        subtrees = transition.subtrees()
        size = transition.rule.box.size
        for holder in subtrees:
            if request.cut != ANYWHERE and holder.role_of(request.cut) >= 0:
                continue
            port = ANYWHERE if request.cut == ANYWHERE else holder.names.index(request.cut)
            others = [tree for tree in subtrees if tree is not holder]
            if port <= 0:
                self._add_cut(request, transition, others, holder)
            for outcome in self._consult(self._cutting(holder.language, port), request) if port else []:
                assert outcome.lower is not None
                names = [*holder.names, *range(size, size + len(outcome.lower.names))]
                self._add_cut(
                    request, transition, [*others, outcome.tree.renamed(names)], outcome.lower.renamed(names)
                )

    def _add_cut(
        self, request: _Request, old: Transition, subtrees: list[Component], lower: Component
    ) -> None:
        box = old.rule.box
        numbers = {port: port for port in range(box.ports)}
        for name in lower.names:
            numbers.setdefault(name, len(numbers))
        transition, names = self._alphabet.fold(box.cell, 0, box.targets, subtrees, set(numbers))
        lower = Component(lower.language, tuple([numbers[name] for name in lower.names]))
        self._record(request, transition, tuple([numbers[name] for name in names]), lower)

    # Grafting

    def _grafting(
        self, tree: Component, grafts: list[Component], shared: set[int], dead: set[int]
    ) -> tuple[_Request | None, list[int]]:
        """The request, unless there is nothing to do, and what its names stand for."""
        exports = tree.exports()[1:]
        if not grafts and shared.issuperset(exports) and dead.isdisjoint(tree.names):
            return None, []
        grafts = [graft for name in tree.names for graft in grafts if graft.names[0] == name]
        numbers = {name: port for port, name in enumerate(tree.names)}
        for graft in grafts:
            exports += graft.exports()
            for name in graft.names:
                numbers.setdefault(name, len(numbers))
        placed = tuple([(graft.language, tuple([numbers[name] for name in graft.names])) for graft in grafts])
        kept = tuple([numbers[name] for name in exports if name in shared])
        ended = tuple([port for port, name in enumerate(tree.names) if name in dead])
        key = (tree.language, placed, kept, ended)
        request = self._requests.get(key)
        if request is None:
            request = self._register(key, _Request(tree.language, len(numbers)))
            request.grafts = [Component(language, names) for language, names in placed]
            request.shared, request.dead = list(kept), list(ended)
        return request, list(numbers)

    def _graft_below(self, request: _Request, transition: Transition) -> None:
        box = transition.rule.box
        # The names that the grafts bring come after those that the box hides.
        shift = box.size - box.ports
        inward = [name if name < box.ports else name + shift for name in range(request.size)]
        shared, dead = {inward[name] for name in request.shared}, set(request.dead)
        cell, targets = self.without(box.cell, box.targets, dead)
        subtrees = transition.subtrees()
        groups = [[tree] for tree in subtrees]
        for graft in request.grafts:
            host = self._host(cell, targets, subtrees, graft.names[0])
            if host < 0:
                groups.append([graft.renamed(inward)])
            else:
                groups[host].append(graft.renamed(inward))
        choices: list[list[Component]] = [[]]
        for group in groups:
            outside = shared.union(
                targets, *[t.names for other in groups if other is not group for t in other]
            )
            below, names = self._grafting(group[0], group[1:], outside, dead)
            if below is not None:
                group = [outcome.tree.renamed(names) for outcome in self._consult(below, request)]
            choices = [[*chosen, tree] for chosen in choices for tree in group]
        for chosen in choices:
            folded, ports = self._alphabet.fold(cell, 0, targets, chosen, shared)
            self._record(request, folded, tuple([n if n < box.ports else n - shift for n in ports]), None)

    def _host(self, cell: Cell, targets: Names, subtrees: list[Component], name: int) -> int:
        """The subtree with the best pointer to an import, or -1 if the cell itself has it."""
        selectors = self._alphabet.selectors
        own = [
            selectors.rank(cell.selectors[index]) for index, target in enumerate(targets) if target == name
        ]
        host, best = -1, min(own, default=NEVER)
        for index, tree in enumerate(subtrees):
            role = tree.role_of(name)
            if role and selectors.rank(role) < best:
                host, best = index, selectors.rank(role)
        return host
