"""The atoms of a temporal formula about a grammar.

`pick` holds in a state that has a transition of that rule or recipe, and `pick(2, _, n0)` if the transition
also has those arguments: `_` is any, and `n0` is the node of that name in the start graph.
"""

from __future__ import annotations

import re

from heapwright.engines.graph import pictures
from heapwright.engines.graph.exploring import FOLLOWED, StateSpace
from heapwright.engines.graph.systems import System
from heapwright.forms.grammars import NUMBER, number
from heapwright.result import Position, Rejected

_STATE_ATOMS = ("start", "final", "error")
_CALL = re.compile(r"([^()]+)\((.*)\)", re.DOTALL)
_ARGUMENT = re.compile(r'"(?:[^"\\]|\\.)*"|[^\s,]+')


class Propositions:
    """Rejects an atom that names nothing. `nodes` are the start graph's nodes that the atoms name."""

    def __init__(self, system: System, atoms: list[str]) -> None:
        self._system = system
        grammar = system.grammar
        self._actions = {*grammar.rules, *(name for name, p in grammar.procedures.items() if p.is_recipe)}
        #: By atom: the action, and for each argument the number of a value, the name of a node, or `_`.
        self._calls: dict[str, tuple[str, list[int | str]]] = {}
        labels = [re.escape(system.rule(name).label).replace("%s", ".*") for name in grammar.rules]
        for atom in atoms:
            if (call := _CALL.fullmatch(atom)) and call[1] in self._actions:
                self._calls[atom] = (
                    call[1],
                    [self._argument(text, call[1]) for text in _ARGUMENT.findall(call[2])],
                )
            elif atom not in (*self._actions, *_STATE_ATOMS) and not any(
                label and re.fullmatch(label, atom) for label in labels
            ):
                known = ", ".join(sorted({*self._actions, *_STATE_ATOMS}))
                raise self._misuse(f"`{atom}` is no rule or recipe; there are: {known}")
        named = {each for _, arguments in self._calls.values() for each in arguments}
        self.nodes = tuple(name for name in system.start_nodes() if name in named)

    def _misuse(self, message: str) -> Rejected:
        return Rejected(Position(self._system.grammar.file), message, "usage")

    def _argument(self, text: str, action: str) -> int | str:
        if text == "_":
            return text
        if re.fullmatch(f"-?(?:{NUMBER})", text):
            return self._system.literal(number(text))
        if text[0] == '"' or text in ("true", "false"):
            return self._system.literal(text[1:-1].replace('\\"', '"') if text[0] == '"' else text == "true")
        if text not in self._system.start_nodes():
            raise self._misuse(f"`{text}` is neither a value, nor `_`, nor a node of the start graph")
        if action not in self._system.grammar.rules:
            raise self._misuse(f"a node as an argument of the recipe `{action}` is not supported; use `_`")
        return text

    def holds(self, atom: str, space: StateSpace, state: int) -> bool:
        outgoing = space.outgoing[state]
        if atom in self._actions:
            return any(each.action == atom for each in outgoing)
        if atom in _STATE_ATOMS:
            return state in {"start": (0,), "final": space.final, "error": space.errors}[atom]
        if atom not in self._calls:
            return any(pictures.label(each, self._system) == atom for each in outgoing)
        action, wanted = self._calls[atom]
        nodes: dict[int | str, int] = {n: v for depth, n, v in space.states[state].store if depth == FOLLOWED}
        return any(
            each.action == action
            and len(each.arguments) == len(wanted)
            and all(
                w == "_" or nodes.get(w, w) == given for w, given in zip(wanted, each.arguments, strict=True)
            )
            for each in outgoing
        )
