# compiled: rewriting
"""Places in a control program. A place is all that remains to be done: a statement, then another place.

Equal statements and equal places are one object each, so states that have the same future meet
(Brzozowski's derivatives; Rensink's control automata, in Groove).
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.graph.rewriting import Rewriter
from heapwright.engines.graph.systems import System
from heapwright.forms.grammars import Argument, Procedure, Term
from heapwright.result import Position, Rejected

END: Final = 0
RULE: Final = 1
RECIPE: Final = 2
FUNCTION: Final = 3
SEQUENCE: Final = 4
CHOICE: Final = 5
IF: Final = 6
WHILE: Final = 7
UNTIL: Final = 8
STAR: Final = 9
ATOMIC: Final = 10
RETURN: Final = 11  #: leaves the function that its one part called
COMMIT: Final = 12  #: leaves an atomic block
FAMILY: Final = 13

_KINDS: Final = {
    "sequence": SEQUENCE,
    "choice": CHOICE,
    "if": IF,
    "while": WHILE,
    "until": UNTIL,
    "star": STAR,
    "atomic": ATOMIC,
}


class Statement:
    def __init__(self, kind: int, parts: list[Statement], name: str, arguments: tuple[Argument, ...]) -> None:
        self.kind = kind
        self.parts = parts
        self.name = name
        self.arguments = arguments
        #: The variables that it may read before it writes them, and those that it surely writes.
        self.reads: set[str] = {each.variable for each in arguments if each.kind == "in"}
        self.writes: set[str] = {each.variable for each in arguments if each.kind == "out"}
        for part in parts:
            self.reads |= part.reads - self.writes
            if kind in (SEQUENCE, ATOMIC):
                self.writes |= part.writes
        if kind == CHOICE and parts:
            self.writes = set.intersection(*[part.writes for part in parts])


class Place:
    def __init__(self, statement: Statement, rest: Place | None, live: set[str]) -> None:
        self.statement = statement
        self.kind = statement.kind
        self.rest: Place = self if rest is None else rest
        self.live = live  #: the variables of the current procedure that will still be read
        self.transience: int = 0 if rest is None else rest.transience + (statement.kind == COMMIT)
        self.depth: int = 0 if rest is None else rest.depth + (statement.kind == RETURN)
        self.is_in_loop: bool = self.kind in (WHILE, UNTIL, STAR) or (rest is not None and rest.is_in_loop)
        self.branches: list[Place] | None = None
        self.rewriter: Rewriter | None = None
        self.visits = 0  #: how often control has come here without a step
        self.active: object = None  #: the search for moves that is now passing through here


class Places:
    def __init__(self, system: System) -> None:
        self._system = system
        self._statements: dict[tuple[int, tuple[Statement, ...], str, tuple[Argument, ...]], Statement] = {}
        self._places: dict[tuple[Statement, Place], Place] = {}
        self._bodies: dict[str, Statement] = {}
        self._entries: dict[str, Place] = {}
        self.start = self._before(
            self._statement(system.grammar.main), Place(self._made(END, []), None, set())
        )

    def check_procedures(self) -> None:
        """Rejects a call that does not fit, even in a procedure that never runs."""
        for name in self._system.grammar.procedures:
            self._body(name)

    def procedure(self, name: str) -> Procedure:
        return self._system.grammar.procedures[name]

    def entry(self, recipe: str) -> Place:
        if recipe not in self._entries:
            end = Place(self._made(END, []), None, self._outputs(recipe))
            self._entries[recipe] = self._before(self._body(recipe), end)
        return self._entries[recipe]

    def rewriter(self, place: Place) -> Rewriter:
        if place.rewriter is None:
            call = place.statement
            inputs = [index for index, each in enumerate(call.arguments) if each.kind in ("in", "literal")]
            place.rewriter = self._system.rewriter(call.name, tuple(inputs))
        return place.rewriter

    def branches(self, place: Place) -> list[Place]:
        """Where control goes without a step. For a test: its start, its success and its failure."""
        if place.branches is None:
            place.branches = self._branches(place, place.statement.parts, place.rest)
        return place.branches

    def members(self, place: Place) -> list[Place]:
        """The calls that a family's call stands for by now."""
        call, known = place.statement, place.branches or []
        for name in self._system.families.members[call.name][len(known) :]:
            known.append(self._before(self._made(RULE, [], name, call.arguments), place.rest))
        place.branches = known
        return known

    def _branches(self, place: Place, parts: list[Statement], rest: Place) -> list[Place]:
        kind, before = place.kind, self._before
        if kind == CHOICE:
            return [before(part, rest) for part in parts]
        if kind == STAR:
            return [before(parts[0], place), rest]
        if kind == ATOMIC:
            return [before(parts[0], before(self._made(COMMIT, []), rest))]
        if kind == FUNCTION:
            return [
                before(self._body(place.statement.name), before(self._made(RETURN, [place.statement]), rest))
            ]
        if kind == IF:
            success, failure = before(parts[1], rest), before(parts[2], rest)
        elif kind == WHILE:
            success, failure = before(parts[1], place), rest
        else:
            success, failure = rest, before(parts[1], place)
        return [before(parts[0], success), success, failure]

    def _before(self, statement: Statement, rest: Place) -> Place:
        if statement.kind == SEQUENCE:
            for part in reversed(statement.parts):
                rest = self._before(part, rest)
            return rest
        if (statement, rest) not in self._places:
            live = rest.live
            if statement.kind == RETURN:
                live = self._outputs(statement.parts[0].name)
            elif statement.reads or statement.writes:
                live = statement.reads | (live - statement.writes)
            self._places[statement, rest] = Place(statement, rest, live)
        return self._places[statement, rest]

    def _outputs(self, name: str) -> set[str]:
        return {each.variable for each in self.procedure(name).parameters if each.kind == "out"}

    def _body(self, name: str) -> Statement:
        if name not in self._bodies:
            self._bodies[name] = self._statement(self.procedure(name).body)
        return self._bodies[name]

    def _made(
        self, kind: int, parts: list[Statement], name: str = "", arguments: tuple[Argument, ...] = ()
    ) -> Statement:
        key = (kind, tuple(parts), name, arguments)
        if key not in self._statements:
            self._statements[key] = Statement(kind, parts, name, arguments)
        return self._statements[key]

    def _statement(self, term: Term) -> Statement:
        grammar = self._system.grammar
        if term.kind == "family":
            return self._made(FAMILY, [], term.name, term.arguments or ())
        if term.kind != "call":
            parts = [self._statement(part) for part in term.parts]
            if term.kind == "choice":
                parts = list(dict.fromkeys(parts))
            return (
                parts[0]
                if term.kind == "choice" and len(parts) == 1
                else self._made(_KINDS[term.kind], parts)
            )
        if term.name in grammar.procedures:
            procedure = grammar.procedures[term.name]
            arguments = self._fitted(term, [("par" + p.kind, p.sort) for p in procedure.parameters])
            return self._made(RECIPE if procedure.is_recipe else FUNCTION, [], term.name, arguments)
        if term.name not in grammar.rules:
            if term.arguments:
                raise Rejected(
                    Position(grammar.file), f"`{term.name}` takes no arguments and gives no result"
                )
            return self._statement(self._system.group(term.name))
        parameters = [(each.direction, each.sort) for each in self._system.rule(term.name).parameters]
        return self._made(RULE, [], term.name, self._fitted(term, parameters))

    def _fitted(self, call: Term, parameters: list[tuple[str, str]]) -> tuple[Argument, ...]:
        """The arguments, with each target of `:=` in the place of an output. A parameter has a direction
        and a sort."""
        given = [each for each in call.arguments or () if each.kind != "result"]
        targets = [each for each in call.arguments or () if each.kind == "result"]
        for index, (direction, _) in enumerate(parameters):
            if targets and direction == "parout":
                given.insert(index, targets.pop(0)._replace(kind="out"))
        stated = [Argument("_")] * len(parameters) if call.arguments is None else given
        if targets or len(stated) != len(parameters) or not all(map(_fits, stated, parameters)):
            wanted = ", ".join([f"{direction[3:] or 'in or out'} {sort}" for direction, sort in parameters])
            message = f"a call of `{call.name}` does not fit its parameters: ({wanted})"
            raise Rejected(Position(self._system.grammar.file), message)
        return tuple(given)


def _fits(argument: Argument, parameter: tuple[str, str]) -> bool:
    direction = "parin" if argument.kind in ("in", "literal") else "parout"
    return parameter[0] in ("par", direction) and argument.sort in ("", parameter[1])
