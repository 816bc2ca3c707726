"""A result as one line of JSON."""

from __future__ import annotations

from _json import encode_basestring_ascii

from heapwright.result import Part, Position, Result

#: Keys that are present even when empty, because readers depend on them.
_ALWAYS = frozenset(("assumptions", "findings", "trace", "engine", "states", "transitions", "seconds"))
_PRIVATE = frozenset(
    ("artefacts", "sources", "space", "checks", "open", "is_in_program", "is_folded", "affects", "accepted")
)


def render(result: Result, cached: bool = False) -> str:
    data = as_data(result)
    assert isinstance(data, dict)
    accepted = result.accepted_findings
    if ignored := [each for each in accepted if each.by == "comment"]:
        data["ignored"] = [{"finding": as_data(each.finding), "reason": each.reason} for each in ignored]
    if len(accepted) > len(ignored):
        data["in_baseline"] = len(accepted) - len(ignored)
    return _encoded(data | {"cached": True} if cached else data)


def _encoded(data: object) -> str:
    """As `json.dumps`, whose import takes longer than the search of a small program."""
    if isinstance(data, str):
        return encode_basestring_ascii(data)
    if isinstance(data, dict):
        return "{" + ", ".join([f"{_encoded(key)}: {_encoded(value)}" for key, value in data.items()]) + "}"
    if isinstance(data, list):
        return "[" + ", ".join(map(_encoded, data)) + "]"
    assert data is None or isinstance(data, int | float)
    return "null" if data is None else repr(data).lower()


def as_data(value: object) -> object:
    """Records become objects, without their empty fields; a position's fields join its holder's."""
    if not isinstance(value, tuple):
        return value
    if not hasattr(value, "_fields"):
        return [as_data(item) for item in value]
    data: dict[str, object] = {}
    for name, field in zip(value._fields, value, strict=True):
        if isinstance(field, Position):
            data.update(file=field.file, line=field.line, column=field.column)
        elif name in _ALWAYS or (field and name not in _PRIVATE):
            data[name] = as_data(field)
    if isinstance(value, Part) and value.checks is not None:
        data.update(checks=value.checks, open=as_data(value.open))
    return data
