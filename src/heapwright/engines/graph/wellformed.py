"""Which label may stand where. Each that has no meaning in its place is rejected, so that none is ignored."""

from __future__ import annotations

import re
from collections import Counter

from heapwright.engines.graph.elements import Element, Elements, role_of
from heapwright.engines.graph.labels import QUANTIFIERS, ROLES, SORTS, BadLabel, Label, split
from heapwright.forms.grammars import Arrow, Drawing
from heapwright.graphs.patterns import kind_of
from heapwright.result import Rejected

_PARAMETERS = ("par", "parin", "parout", "ask")
_EVERYWHERE = ("", "literal", "rem", "color", *SORTS)
_MATCHING = ("nested", "path", "id", "let", "test", "prod", "arg", "or")
#: The prefixes that each kind of drawing may use.
_PREFIXES = {
    "rule": {*_EVERYWHERE, *ROLES, *QUANTIFIERS, *_PARAMETERS, *_MATCHING},
    "host graph": {*_EVERYWHERE, "id", "let"},
    "type graph": {*_EVERYWHERE, "abs", "sub", "in", "out", "part", "import", "edge"},
}
_ON_NODES = ("let", "test", "id", "prod", "color", "edge", *_PARAMETERS)
#: The prefixes with content that may follow a role.
_WITH_ROLES = {"test": ("use", "del", "not"), **dict.fromkeys((*SORTS, "prod", "arg"), ("use", "not"))}
_NAME = re.compile(r"[\w$][\w$-]*")


def check(drawing: Drawing, what: str) -> None:
    """`what` is `rule`, `host graph` or `type graph`."""
    seen: Counter[tuple[str, str]] = Counter()
    arrow = None
    try:
        for arrow in drawing.arrows:
            _check_label(arrow, split(arrow.label), what)
        elements = Elements(drawing) if what == "rule" else None
        for arrow in drawing.distinct_arrows():
            for owner, claim in _claims(arrow, split(arrow.label), what, elements):
                seen[owner, claim] += 1
                if seen[owner, claim] > 1:
                    raise BadLabel(f"there is already {claim}")
        if elements is not None:
            for arrow in drawing.arrows:
                _check_ends(elements.nodes[arrow.source], split(arrow.label), elements.nodes[arrow.target])
    except BadLabel as fault:
        raise Rejected(drawing.position(arrow), str(fault)) from None


def _check_label(arrow: Arrow, label: Label, what: str) -> None:
    modifiers, kind, text = label
    for prefix in (*modifiers, kind):
        if prefix not in _PREFIXES[what]:
            raise BadLabel(f"`{prefix}:` does not belong in a {what}")
    is_mark = kind in ("", "literal") and kind_of(text) != "edge"
    is_path = what == "rule" and kind == "" and not _NAME.fullmatch(text[5:])
    if arrow.source != arrow.target and (kind in _ON_NODES or (is_mark and not is_path)):
        raise BadLabel(f"`{arrow.label}` belongs on a node, not on an edge")
    if is_mark and not is_path and not _NAME.fullmatch(text[5:]):
        raise BadLabel(f"`{text[5:]}` is no name for a {kind_of(text)}")
    if kind == "id" and not _NAME.fullmatch(text):
        raise BadLabel("`id:` needs a name")
    if kind in _PARAMETERS[1:] and not text:
        raise BadLabel(f"`{kind}:` needs a number")
    if (
        what == "rule"
        and kind not in ("", "literal")
        and role_of(label) not in ("", *_WITH_ROLES.get(kind, ()))
    ):
        raise BadLabel(f"`{role_of(label)}:` and `{kind}:` contradict each other")
    for prefix, level in modifiers.items() if what == "rule" else ():
        if (prefix in QUANTIFIERS and not level and arrow.source != arrow.target) or (
            prefix == "path" and not text
        ):
            raise BadLabel(f"`{prefix}:` is incomplete here")
        if level and prefix in ROLES and not (kind or text):
            raise BadLabel("a node is put on a level by an `@` edge, not by a name")


def _claims(arrow: Arrow, label: Label, what: str, elements: Elements | None) -> list[tuple[str, str]]:
    """What the label says that only one may say: of a node, or of the whole drawing."""
    modifiers, kind, text = label
    node = arrow.source
    if kind == "id":
        return [("", f"something named `{text}`"), (node, "an `id:` on this node")]
    if kind in _PARAMETERS:
        return [(node, "a parameter on this node")] + ([("", f"a parameter {text}")] if text else [])
    if what == "type graph":
        return [(node, "a type on this node")] if not kind and kind_of(text) == "type" else []
    if elements is not None and elements.nodes[arrow.target].kind == "quantifier" and node != arrow.target:
        return [] if kind == "rem" else [(node, "a quantifier above this node")]
    if node != arrow.target:
        return []
    quantifier = next((each for each in modifiers if each in QUANTIFIERS), "")
    if kind in SORTS or kind == "prod" or (quantifier and not (text and modifiers[quantifier])):
        name = modifiers[quantifier] or text if quantifier else ""
        return [(node, "a sort or quantifier on this node")] + (
            [("", f"something named `{name}`")] if name else []
        )
    return [(node, "a role on this node")] if role_of(label) and not (kind or text) else []


def _check_ends(source: Element, label: Label, target: Element) -> None:
    modifiers, kind, text = label
    if "rem" in (kind, source.kind, target.kind):
        return
    if source.kind != "node" and source.role not in (
        ("use",) if source.kind == "quantifier" else ("use", "not")
    ):
        raise BadLabel(f"this kind of node cannot be `{source.role}:`")
    is_nesting = "quantifier" in (source.kind, target.kind) and source is not target
    if "nested" in modifiers and not is_nesting:
        raise BadLabel("`nested:` belongs on an edge at a quantifier")
    if is_nesting:
        if role_of(label) or (
            text == "count" and (target.role != "use" or not source.scope.level.is_universal())
        ):
            raise BadLabel("an edge at a quantifier has no role, and only a universal one has a `count`")
    elif kind == "or" and (source.role != "not" or target.role != "not" or source is target):
        raise BadLabel("`or:` joins two embargo nodes")
    elif kind == "arg" and (source.kind != "prod" or target.kind not in SORTS):
        raise BadLabel("`arg:` leads from a `prod:` node to a value")
    elif kind == "let" and (source.kind != "node" or source.role in ("del", "not")):
        raise BadLabel("`let:` belongs on a node that is kept or created")
    elif kind == "test" and source.role in ("new", "cnew"):
        raise BadLabel("`test:` belongs on a node that is matched")
    elif kind in ("", "literal") and text and "quantifier" not in (source.kind, target.kind):
        _check_edge(source, label, target)


def _check_edge(source: Element, label: Label, target: Element) -> None:
    is_equality = not label.kind and label.text in ("=", "!=")
    if "prod" in (source.kind, target.kind) or (source.kind in SORTS and not is_equality):
        raise BadLabel(
            "a value has no labels or edges of its own, and a `prod:` node only arguments and results"
        )
    if is_equality and role_of(label) == "new" and (source.kind != "node" or target.kind != "node"):
        raise BadLabel("values cannot be merged")
