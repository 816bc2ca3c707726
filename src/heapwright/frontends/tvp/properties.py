"""Reads TVLA's property files. Keys that concern only its output or its internals are ignored."""

from __future__ import annotations

import re
from collections.abc import Sequence

from heapwright.forms.three_valued import Settings
from heapwright.result import GaveUp, Position, Rejected
from heapwright.syntax.source import read_text

_ENTRY = re.compile(r"\s*([^\s#!=:][^\s=:]*)\s*[=:]?\s*(.*?)\s*")
_JOINS = {"rel": "rel", "part": "part", "part_embedding": "part", "ind": "ind", "conc": "conc"}


class Properties:
    def __init__(self, paths: Sequence[str]) -> None:
        """A later file overrides an earlier one."""
        self._entries: dict[str, tuple[str, Position]] = {}
        for path in paths:
            for number, line in enumerate(read_text(path).split("\n"), 1):
                if entry := _ENTRY.fullmatch(line):
                    self._entries[entry[1]] = (
                        entry[2],
                        Position(path, number, entry.start(2) + 1, len(entry[2])),
                    )

    def _value(self, key: str, default: str, pattern: str, wanted: str) -> str:
        value, position = self._entries.get(f"tvla.{key}", (default, Position("")))
        if not re.fullmatch(pattern, value, re.IGNORECASE):
            raise Rejected(position, f"tvla.{key} must be {wanted}")
        return value.lower()

    def _switch(self, key: str, default: bool) -> bool:
        return self._value(key, str(default), "true|false", "true or false") == "true"

    def _limit(self, key: str) -> int:
        return int(self._value(key, "-1", "-?[0-9]{1,18}", "a number"))

    def words(self, key: str) -> list[str]:
        text = self._entries.get(f"tvla.{key}", ("",))[0]
        return [word.strip() for word in re.split("[;,]", text) if word.strip()]

    def settings(self) -> Settings:
        for key, supported in (("engine.type", "tvla"), ("cfg.backwardAnalysis", "false")):
            if self.words(key) not in ([], [supported]):
                raise GaveUp(f"only tvla.{key} = {supported} is supported", self._entries[f"tvla.{key}"][1])
        order = self._value("engine.actionOrder", "fcpucb", "f?c?puc?b", "of the form [f][c]pu[c]b")
        return Settings(
            join=_JOINS[self._value("joinType", "part", "|".join(_JOINS), "one of " + ", ".join(_JOINS))],
            focus="f" in order,
            coerce="c" in order,
            differencing=self._switch("differencing.difference", True),
            replace_updates=self._switch("differencing.differenceNonIdForms", False),
            automatic_rules=self._switch("generateAutomaticConstraints", True),
            heeds_breaches=self._switch("engine.breakIfCoerceAfterUpdateFailed", True),
            freeze=self._switch("engine.freezeStructuresWithMessages", False),
            most_structures=self._limit("engine.maxStructures"),
            most_messages=self._limit("engine.maxMessages"),
        )
