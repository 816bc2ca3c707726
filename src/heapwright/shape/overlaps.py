"""Provers give each `\\valid` pointer a cell of its own. This finds the other states that `requires` allows.

The pointer may equal another of its type, a cell of a shape or a global: that is a `case` to check by
itself. Or it may point into a larger object, as an `int *` may at the key of a node. That does no harm
unless the function writes the one and looks at the other.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from heapwright.forms import logic
from heapwright.forms.logic import SET, TRUTH, Operation, Term
from heapwright.forms.types import Type
from heapwright.shape.clauses import Duties, is_shape
from heapwright.shape.interference import Given, Interference, fields_under, may_lie_in
from heapwright.shape.normalisation import Normaliser
from heapwright.shape.obligation import GLOBAL, Path, Shape

_ACYCLIC = ("list", "tree")
_LINKED_BACK = ("dlist", "ptree")


class Overlap(NamedTuple):
    cell: Given
    other: Given
    case: Term | None  #: says that the two are one; None if they may overlap in part

    def __str__(self) -> str:
        cell, other = self.cell, self.other
        pointer = f"`{cell.text}`" if cell.text else f"a `\\valid` pointer to `{cell.type}`"
        if other.is_shape or other.variable:
            return f"{pointer} may point into {f'`{other.variable.name}`' if other.variable else 'a shape'}"
        return f"{pointer} may point into the same object as {f'`{other.text}`' if other.text else 'another'}"

    def remedy(self) -> str:
        cell, other = self.cell.text, self.other.text
        if not cell or not other:
            return "if it is a block of its own, write `\\cell` for `\\valid`"
        other = f"\\nodes({other})" if self.other.is_shape else other
        return f"add `requires \\separated({cell}, {other});`"


def overlaps(duties: Duties, normaliser: Normaliser) -> list[Overlap]:
    """Those that a proof for separate cells does not cover."""
    cells, others = _given(duties, normaliser)
    if not cells:
        return []
    interference = Interference(duties)
    pairs = [*combinations(cells, 2), *((cell, other) for cell in cells for other in others)]
    found = []
    for cell, other in pairs:
        if _are_apart(cell, other, normaliser):
            continue
        if cell.type is other.type:
            # The search, which alone reads a `\\valid` under a condition, tries each cell of its type.
            if (cell.shape and other.shape) or other.variable is not None:
                found.append(Overlap(cell, other, _case(cell, other)))
        elif any(interference.harms(*order) for order in _nestings(cell, other)):
            found.append(Overlap(cell, other, None))
    return found


def _nestings(cell: Given, other: Given) -> Iterator[tuple[Given, Given]]:
    if may_lie_in(cell.type, other.type):
        yield cell, other
    if not other.is_shape and other.variable is None and may_lie_in(other.type, cell.type):
        yield other, cell


def _given(duties: Duties, normaliser: Normaliser) -> tuple[list[Given], list[Given]]:
    """The `\\valid` cells; and the shapes and globals."""
    cells: list[Given] = []
    others: list[Given] = []
    for shape in normaliser.requires.shapes:
        term, text = normaliser.sources.get(shape.roots[0], (None, ""))
        given = Given(shape.owner, text, term, shape, is_shape=shape.kind != "valid")
        (others if given.is_shape else cells).append(given)
    roots = [clause.term for clause in duties.own.requires]
    roots += [body for definition in logic.definitions_in(roots) for body in logic.defining_terms(definition)]
    for part in (part for root in roots for part in logic.subterms(root) if part not in normaliser.placed):
        is_cell = isinstance(part, Operation) and part.operator in ("valid", "valid_read")
        type = _pointee(part.parts()[0].type) if (is_cell or is_shape(part)) and part.parts() else None
        if type is not None and type.size and (is_cell or not others):
            (cells if is_cell else others).append(Given(type, "", None, None, is_shape=not is_cell))
    for variable in duties.changing + [each for each in duties.fixed if not each.is_constant]:
        address = logic.Static(variable, variable.type)
        others.append(Given(variable.content, f"&{variable.name}", address, None, variable=variable))
    return cells, others


def _pointee(type: Type) -> Type | None:
    return type.target.target if type.kind == SET and type.target else type.target


def _case(cell: Given, other: Given) -> Term | None:
    if cell.address is None or other.address is None or (other.shape and other.shape.kind == "user"):
        return None
    if not other.is_shape or (other.shape and other.shape.kind == "cell"):
        return Operation("==", [cell.address, other.address], TRUTH)
    nodes = Operation("nodes", [other.address], Type(SET, "set", 0, target=other.address.type))
    return Operation("in", [cell.address, nodes], TRUTH)


def _are_apart(cell: Given, other: Given, normaliser: Normaliser) -> bool:
    root = Path(GLOBAL, other.variable.index) if other.variable else other.shape and other.shape.roots[0]
    if cell.shape is None or root is None:
        return False
    is_many = other.shape is not None and other.shape.kind not in ("valid", "cell")
    pair = frozenset([(cell.shape.roots[0], False), (root, is_many)])
    if pair in normaliser.separated or (cell.type is other.type and pair in normaliser.distinct):
        return True
    return other.shape is not None and is_many and _is_outside(cell.shape, other.shape)


def _is_outside(cell: Shape, shape: Shape) -> bool:
    """Whether the cell is a segment's end, or holds the root of a shape that would then have a cycle."""
    root = shape.roots[0]
    if shape.kind == "lseg" and cell.owner is shape.owner and shape.roots[1] == cell.roots[0]:
        return True
    if not root.hops or root.holder() != cell.roots[0]:
        return False
    if cell.owner is shape.owner:
        is_link = any(link.offset == root.hops[-1].offset for link in shape.onward())
        return is_link and shape.kind in (*_ACYCLIC, *_LINKED_BACK)
    fields = fields_under(cell.owner, shape.owner)
    links = {link.offset for link in shape.links}
    return shape.kind in _ACYCLIC and not cell.owner.is_aggregate and all(f.offset in links for f in fields)
