"""The settings of a grammar, in `system.properties`, and the properties of a rule.

Each key is listed here with the values that it may have, so that none is ignored by accident.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from heapwright.forms.grammars import Drawing
from heapwright.result import Position, Rejected
from heapwright.syntax.source import read_text

_SETTING = re.compile(r"^[ \t]*([^#!\s=:][^\s=:]*)[ \t]*[=: ][ \t]*(.*?)[ \t]*$", re.MULTILINE)
_ANY, _FLAG = "(?s:.*)", "true|false"
_SETTINGS = {
    "algebraFamily": "default|java|big|point",
    **dict.fromkeys(("matchInjective", "checkDangling", "checkCreatorEdges", "rhsIsNAC"), _FLAG),
    "checkIsomorphism": _FLAG,
    **dict.fromkeys(("startGraph", "controlProgram", "typeGraph", "disabledRules"), _ANY),
    "valueOracle": r"(?!random|reader).*|random(:-?[0-9]{1,19})?|reader:.+",
    "actionPolicy": r"(\S+:(off|silent|error|remove)\s*)*",
    "typePolicy": "off|error|remove",
    "deadlockPolicy": "off|error",
    "storeOutParameters": "false",
    # These only describe the grammar, or say how to show it or in which order to search it.
    **dict.fromkeys(("grooveVersion", "grammarVersion", "location", "remark", "prolog"), _ANY),
    **dict.fromkeys(("explorationStrategy", "controlLabels", "commonLabels", "abstractionLabels"), _ANY),
    **dict.fromkeys(("transitionParameters", "transitionBrackets", "loopsAsLabels"), _ANY),
    # Older versions of Groove wrote these, and 5.8 gives them no meaning.
    **dict.fromkeys(("enableControl", "attributeSupport", "subtypes"), _ANY),
}
_RULE_PROPERTIES = {
    "priority": "[0-9]{1,9}",
    "enabled": _FLAG,
    "injective": _FLAG,
    "actionRole": "transformer|condition|invariant|forbidden",
    "transitionLabel": _ANY,
    **dict.fromkeys(("$version", "remark", "printFormat", "confluent", "ruleConditions"), _ANY),
}


def read(path: str | None) -> dict[str, str]:
    """Those that have a value."""
    text = re.sub(r"\\\n[ \t]*", "", read_text(path)) if path else ""
    settings = {key: re.sub(r"\\(.)", r"\1", value) for key, value in _SETTING.findall(text) if value}
    _check(settings.items(), _SETTINGS, path or "")
    return settings


def answers(folder: str, settings: dict[str, str]) -> tuple[tuple[Position, str], ...]:
    """The lines of the file that `valueOracle=reader:FILE` names, without the empty ones."""
    kind, _, name = settings.get("valueOracle", "").partition(":")
    if kind != "reader":
        return ()
    path = os.path.join(folder, name)
    if not os.path.realpath(path).startswith(os.path.join(os.path.realpath(folder), "")):
        raise Rejected(Position(folder), "the file of `valueOracle=reader:` must be in the grammar's folder")
    lines = enumerate(map(str.strip, read_text(path).split("\n")), 1)
    return tuple((Position(path, line, 1), text) for line, text in lines if text)


def checked_rule(rule: Drawing) -> Drawing:
    """Without the properties that have no value."""
    properties = tuple((key, value) for key, value in rule.properties if value)
    _check(properties, _RULE_PROPERTIES, rule.file)
    return rule._replace(properties=properties)


def _check(pairs: Iterable[tuple[str, str]], known: dict[str, str], file: str) -> None:
    for key, value in pairs:
        if key not in known:
            raise Rejected(Position(file), f"the property `{key}` is not supported")
        if known[key] != _ANY and not re.fullmatch(known[key], value):
            raise Rejected(Position(file), f"`{value}` is not supported as the value of `{key}`")
