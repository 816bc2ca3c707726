"""Builds HTML. Text reaches a page only through `tag`, which escapes it."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

_SIGNS = {"proved": "✓", "explored": "✓", "unknown": "?", "invariant": "↻"}


class Markup(str):
    """Text that is already HTML."""


def tag(name: str, *children: str | Iterable[str], **attributes: object) -> Markup:
    """`name` may carry classes, as in `span.badge`. An attribute that is None is left out."""
    name, *classes = name.split(".")
    attributes = {"class": " ".join(classes)} | attributes if classes else attributes
    opening = "".join(
        f' {key.replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    pieces = (piece for child in children for piece in ([child] if isinstance(child, str) else child))
    content = "".join(piece if isinstance(piece, Markup) else escape(piece, False) for piece in pieces)
    return Markup(f"<{name}{opening}>{content}</{name}>")


def sign(verdict: str) -> str:
    return _SIGNS.get(verdict, "✗")


def badge(verdict: str) -> Markup:
    return tag(f"span.badge.{verdict}", f"{sign(verdict)} {verdict}")


def button(text: str, name: str, **attributes: object) -> Markup:
    return tag("button", text, type="button", aria_label=name, title=name, **attributes)


def bullets(items: Iterable[str | Iterable[str]]) -> Markup:
    listed = [tag("li", item) for item in items]
    return tag("ul", listed) if listed else Markup()
