"""Takes a library's calls one by one: a short search, then the proof, and a longer search after an alarm."""

from __future__ import annotations

import os

from heapwright.budget import UNLIMITED, Budget, OutOfTime
from heapwright.clients.c.client import SWITCH, Client, Use
from heapwright.clients.c.faults import ClientFault
from heapwright.clients.c.interface import Interface
from heapwright.clients.c.verdicts import Outcome, Verdicts
from heapwright.engines.bounded.clients import ClientSearch
from heapwright.engines.sl.attempt import Attempt
from heapwright.engines.sl.library import Checkpoint, LibraryAnalysis
from heapwright.engines.sl.spanning import Reoriented
from heapwright.forms.commands import Branch
from heapwright.forms.expressions import Binary, Choice, Constant
from heapwright.forms.flow import Flow
from heapwright.forms.program import Function, Program
from heapwright.forms.types import INT, Type
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.result import GaveUp, Result
from heapwright.semantics.regularities import regularities

_SHORT_SEARCH = 6_000
_LONG_SEARCH = 150_000
_PROOF = 1_500_000
_MOST_BUILDERS = 2


def check_library(
    program: Program, functions: list[Function], options: Options, budget: Budget
) -> Result | None:
    """The verdicts on those of the functions that a client can call, or None if there is no container."""
    interface = Interface(program)
    if not interface.containers:
        return None
    library = Library(Client(interface), options, budget)
    library.settle()
    return Verdicts(library.client, library.program, library.outcomes, library.proof(), options).result(
        functions
    )


class Library:
    def __init__(self, client: Client, options: Options, budget: Budget) -> None:
        self.client = client
        self.budget = budget
        self._options = options
        source = client.interface.program.file
        text = f'#include "{os.path.basename(source)}"\n{client.text(False)}'
        options = options._replace(function="", link=tuple(f for f in options.link if f != source))
        self.program = read(os.path.join(os.path.dirname(source), "<client>"), options, text)
        if not all(client.interface.destructors(container) for container in client.interface.containers):
            self.program.checks = self.program.checks._replace(leaks=False)
            client.assumptions.add("leaks are not checked, since a container has no destructor")
        commands = [command for function in self.program.functions.values() for command in function.code]
        self._switches = [
            (c, c.condition)
            for c in commands
            if isinstance(c, Branch)
            and isinstance(c.condition, Choice)
            and c.condition.source.startswith(SWITCH)
        ]
        self.outcomes = {use: Outcome() for use in client.uses}
        self._analysis = self._new_analysis(None)
        self._accepted: list[Use] = []
        self._builders: list[Use] = []
        self._non_invariants: set[str] = set()
        self._is_verified = False

    def _new_analysis(self, earlier: LibraryAnalysis | None) -> LibraryAnalysis:
        # A fifth of the time is kept for the final check.
        share = self.budget.share(UNLIMITED)
        share.deadline -= self.budget.seconds / 5
        return LibraryAnalysis(self.program, share, earlier)

    def _switch(self, uses: list[Use]) -> None:
        on = {*uses, *(use.traversal for use in uses)}
        for use in self.client.uses:
            use.is_on = use in on or use.is_basic
        for branch, choice in self._switches:
            kind, number = choice.source.removeprefix(SWITCH).split("_")
            use = self.client.uses[int(number)]
            fixed = Binary("!=", Constant(int(kind == "owns" and use.owns), INT), Constant(0, INT), INT)
            branch.condition = choice if kind == "on" and use.is_on else fixed

    def settle(self) -> None:
        """Simple calls that add to a container come first, since all others are tried on what they build."""
        uses = sorted(self.client.uses, key=self._difficulty)
        try:
            self._choose_builders(uses)
            for use in uses:
                self._screen(use)
            if self._options.engine != "bounded":
                for use in uses:
                    self._prove(use)
        except OutOfTime:
            pass
        self._verify()

    def _difficulty(self, use: Use) -> tuple[object, ...]:
        interface, function = self.client.interface, use.function
        if function is None:
            return (True, False, 0, True, 0)
        reach = [f for f in interface.reach(function) if not f.is_model]
        loops = sum(sum(Flow(f).is_head) for f in reach)
        others = sum("any_" in line for line in (use.traversal or use).before)
        rank = 2 * others + (use.traversal is not None) if others or use.traversal else 0
        return (
            not use.is_basic,
            bool(rank or use.inner),
            rank,
            loops > 0 or interface.allocates(function) == bool(use.traversal),
            loops,
            len(function.parameters),
        )

    # Searches

    def _choose_builders(self, uses: list[Use]) -> None:
        """Calls that add to a container. What they can make untrue of it is no invariant."""
        for use in uses:
            is_simple = not (
                use.is_basic or use.traversal or use.inner or any("any_" in line for line in use.before)
            )
            if is_simple and use.function is not None and len(self._builders) < _MOST_BUILDERS:
                search = self._screen(use)
                if search.has_grown and not self.outcomes[use].faults:
                    self._builders.append(use)
                    self._note_non_invariants(search)

    def _note_non_invariants(self, search: ClientSearch) -> None:
        for state, number, header in search.samples:
            self._non_invariants |= {
                fact for fact, holds in regularities(state, number, header).items() if not holds
            }

    def _headers(self) -> list[Type]:
        return [
            f.result.target or f.result
            for name, f in self.program.functions.items()
            if name.startswith("any_")
        ]

    def _screen(self, use: Use) -> ClientSearch:
        search = self._search(use, _SHORT_SEARCH)
        if use.may_own and not use.owns and any(fault.is_in_client for fault in self.outcomes[use].faults):
            use.owns = True
            self.outcomes[use].faults.clear()
            search = self._search(use, _SHORT_SEARCH)
        return search

    def _search(self, use: Use, steps: int, victims: tuple[Use, ...] = (), once: str = "") -> ClientSearch:
        in_loop = [
            inner
            for inner in (use.traversal.inner if use.traversal else [])
            if not self.outcomes[inner].faults
        ]
        self._switch([use, *self._builders[: 1 if use.traversal else None], *in_loop, *victims])
        search = ClientSearch(self.program, self.budget)
        search.confirmer.draws = self._options.pictures
        search.once = once
        search.widen(steps)
        text = self.client.text(True) if search.faults else ""
        for counterexample, narrator in search.faults:
            if narrator.calls:
                self._record(
                    use, ClientFault(counterexample, narrator, self._headers(), text, self._non_invariants)
                )
        return search

    def _record(self, use: Use, fault: ClientFault) -> None:
        """A fault counts against the use that was being tried, unless it is the same without that."""
        called = {call.function.name for call in fault.calls}
        owners = [
            other
            for other in self.client.uses
            if other.is_on and other.function and other.function.name == fault.culprit.name
        ]
        is_involved = use.function is not None and use.function.name in called
        blames_basics = all(owner.is_basic or owner in self._builders for owner in owners)
        if is_involved and (
            use in owners
            or (blames_basics and not fault.broken and not any(self.outcomes[o].faults for o in owners))
        ):
            self.outcomes[use].faults.append(fault)
        elif owners and (fault.broken or not blames_basics):
            self.outcomes[owners[0]].faults.append(fault)

    # The proof

    def _prove(self, use: Use) -> None:
        outcome = self.outcomes[use]
        if any(
            fault.broken or fault.is_in_client or not use.function or fault.culprit.name != use.function.name
            for fault in outcome.faults
        ):
            return
        if outcome.faults and use.roles:
            return
        if use.traversal is not None and use.traversal not in self._accepted:
            outcome.reason = "the function that begins its iterator is not proved"
            return
        victims = self._extend(use)
        if outcome.reason and not any(fault.is_certain for fault in outcome.faults):
            steps = _LONG_SEARCH * (3 if use.traversal else 1)
            self._search(use, steps, victims)
            # A fault that needs the call twice in a row may hide one that ordinary clients meet.
            if twice := next(
                (fault for fault in outcome.faults if fault.is_certain and fault.repeats_culprit()), None
            ):
                self._search(use, steps, victims, twice.culprit.name)

    def _extend(self, use: Use) -> tuple[Use, ...]:
        """Adds the use to the proof, or else says why not. Returns the uses that then had alarms."""
        analysis, outcome = self._analysis, self.outcomes[use]
        checkpoint = Checkpoint(analysis)
        try:
            self._switch([use])
            if analysis.extend(_PROOF):
                self._switch([use, *self._accepted])
                analysis.extend(_PROOF)
        except Reoriented:
            self._analysis = self._new_analysis(analysis)
            self._switch(self._accepted)
            self._analysis.extend(UNLIMITED // 2)
            return self._extend(use)
        except OutOfTime:
            analysis.restore(checkpoint)
            raise
        except GaveUp as stop:
            analysis.restore(checkpoint)
            outcome.reason = str(stop)
            return ()
        new = {f.name: reason for f, reason in analysis.alarms.items() if f not in checkpoint.alarms}
        own = {f.name for f in self.client.interface.reach(use.function)} if use.function else set()
        outcome.reason = next((reason for name, reason in new.items() if name in own), "")
        victims = tuple(other for other in self._accepted if other.function and other.function.name in new)
        if use.is_basic or (new.keys() <= own and not victims and (outcome.faults or not new)):
            self._accepted.append(use)
        else:
            outcome.reason = outcome.reason or f"it may break the invariant: {next(iter(new.values()))}"
            analysis.restore(checkpoint)
        return victims

    def _verify(self) -> None:
        self._analysis.budget.deadline = self.budget.deadline - self.budget.seconds / 50  # For the report.
        self._switch(self._accepted)
        try:
            Attempt(self._analysis).run()
        except GaveUp:
            return
        self._is_verified = bool(self._accepted)

    def proof(self) -> tuple[LibraryAnalysis, list[Use]] | None:
        """The analysis, if its invariant is inductive, and the uses that it covers."""
        return (self._analysis, self._accepted) if self._is_verified else None
