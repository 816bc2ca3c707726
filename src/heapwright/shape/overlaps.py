"""Provers give each `\\valid` pointer a cell of its own. This finds the contracts that allow more."""

from __future__ import annotations

from heapwright.forms.expressions import Global
from heapwright.forms.types import Type
from heapwright.shape.obligation import Claim, Shape

_ACYCLIC = ("list", "dlist", "tree", "ptree")
_REMEDY = "if it is a block of its own, write `\\cell` for `\\valid`"


def doubt_about_cells(requires: Claim) -> str:
    """The search tries such inputs, but only small ones."""
    cells = [shape for shape in requires.shapes if shape.kind == "valid"]
    for shape in requires.shapes:
        for cell in cells if shape.kind not in ("valid", "cell") else ():
            if cell.owner is shape.owner and not _would_close_cycle(cell, shape):
                return f"a `\\valid` pointer to `{cell.owner}` may point into a shape; {_REMEDY}"
    return ""


def doubt_about_globals(requires: Claim, variables: list[Global]) -> str:
    for cell in (shape for shape in requires.shapes if shape.kind == "valid"):
        for variable in variables:
            if _holds(variable.content, cell.owner):
                return f"a `\\valid` pointer to `{cell.owner}` may point to `{variable.name}`; {_REMEDY}"
    return ""


def _would_close_cycle(cell: Shape, shape: Shape) -> bool:
    """Whether the shape hangs from one of its own links in that cell, as a list does from a sentinel."""
    root = shape.roots[0]
    if shape.kind not in _ACYCLIC or not root.hops or root._replace(hops=root.hops[:-1]) != cell.roots[0]:
        return False
    return any(link.offset == root.hops[-1].offset for link in shape.links)


def _holds(whole: Type, part: Type) -> bool:
    inner = [whole.target] if whole.is_aggregate and whole.target else [field.type for field in whole.fields]
    return whole is part or any(_holds(type, part) for type in inner)
