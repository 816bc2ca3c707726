"""Provers give each `\\valid` pointer a cell of its own. This finds the other states that `requires` allows.

The pointer may equal another of its type, a cell of a shape or a global: that is a `case` to check by
itself. Or it may point into a larger object, as an `int *` may at the key of a node. That does no harm
unless the function writes the one and looks at the other. The same holds of shapes in different clauses.
The pointer may also be an element of an array, and one that is only `\\valid_read` may be a constant.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from heapwright.contracts.clauses import ProofObligations, is_shape, sharing_clauses
from heapwright.contracts.interference import Given, Interference, fields_under, may_lie_in
from heapwright.contracts.normalisation import Normaliser
from heapwright.forms import logic
from heapwright.forms.expressions import Register
from heapwright.forms.logic import SET, TRUTH, Clause, Operation, Term
from heapwright.forms.obligation import GLOBAL, PARAMETER, Path, Shape
from heapwright.forms.types import Type

_ACYCLIC = ("list", "tree")
_LINKED_BACK = ("dlist", "ptree")
_OWN_BLOCK = "if it is a block of its own, write `\\cell` for `\\valid`"


class Overlap(NamedTuple):
    text: str
    remedy: str
    case: Term | None = None  #: says that two cells are one; None if objects may overlap in other ways


def _overlap(cell: Given, other: Given, case: Term | None) -> Overlap:
    pointer = f"`{cell.text}`" if cell.text else f"a `\\valid` pointer to `{cell.type}`"
    if other.variable:
        target = f"`{other.variable.name}`"
    elif other.is_shape:
        target = "a shape"
    else:
        target = f"the same object as `{other.text}`" if other.text else "the same object as another"
    remedy = _OWN_BLOCK
    if cell.text and other.text:
        addresses = f"\\nodes({other.text})" if other.is_shape else other.text
        remedy = f"add `requires \\separated({cell.text}, {addresses});`"
    return Overlap(f"{pointer} may point into {target}", remedy, case)


def overlaps(obligations: ProofObligations, normaliser: Normaliser) -> list[Overlap]:
    """Those that a proof for separate cells does not cover."""
    cells, others = _given(obligations, normaliser)
    interference = Interference(obligations)
    pairs = [*combinations(cells, 2), *((cell, other) for cell in cells for other in others)]
    found = list(_shared_shapes(obligations, normaliser, interference))
    found += _placements(obligations, cells, others, interference)
    for cell, other in pairs:
        if _are_apart(cell, other, normaliser):
            continue
        if cell.type is other.type:
            # The search, which alone reads a `\\valid` under a condition, tries each cell of its type.
            if (cell.shape and other.shape) or other.variable is not None:
                found.append(_overlap(cell, other, _case(cell, other, others)))
        elif any(interference.harms(*order) for order in _nestings(cell, other)):
            found.append(_overlap(cell, other, None))
    return found


def _shared_shapes(
    obligations: ProofObligations, normaliser: Normaliser, interference: Interference
) -> Iterator[Overlap]:
    """Only within one clause does `&&` separate. Different structs with invariants own different cells."""
    is_placed = any(shape.kind != "valid" for shape in normaliser.requires.shapes)
    for one, other in sharing_clauses(obligations.own.requires):
        if is_placed and interference.only_reads():
            continue
        subjects = [_subject(clause) for clause in (one, other)]
        if subjects[0] and subjects[1] and subjects[0] is not subjects[1]:
            pair = frozenset((Path(PARAMETER, subject.index), False) for subject in subjects if subject)
            if pair not in normaliser.separated | normaliser.distinct:
                names = subjects[0].name, subjects[1].name
                yield Overlap("`{}` may be `{}`".format(*names), "add `requires {} != {};`".format(*names))
        else:
            text = f"the shapes of `{one.text}` and of `{other.text}` may share cells"
            yield Overlap(text, "if they do not, join them by `&&` in one `requires`")


def _placements(
    obligations: ProofObligations, cells: list[Given], others: list[Given], interference: Interference
) -> Iterator[Overlap]:
    """A cell of its own may be written, and has no neighbours."""
    claims = [
        (part.operator, _pointee(part.operands[0].type), part.text)
        for part in _parts(obligations.own.requires)
        if isinstance(part, Operation) and part.operator in ("valid", "valid_read")
    ]
    for cell in cells:
        pointer = f"`{cell.text}`" if cell.text else f"a pointer to `{cell.type}`"
        is_read_only = ("valid", cell.type, cell.text) not in claims or not cell.text
        is_read_only &= any(claim[:2] == ("valid_read", cell.type) for claim in claims)
        if is_read_only and interference.needs_writable(cell, [*cells, *others]):
            yield Overlap(f"{pointer} may point into a constant", "write `\\valid` for `\\valid_read`")
        if interference.sees_neighbours(cell):
            yield Overlap(f"{pointer} may point into an array", _OWN_BLOCK)


def _parts(clauses: list[Clause]) -> Iterator[Term]:
    """Of the clauses, and of the definitions that they use."""
    roots = [clause.term for clause in clauses]
    roots += [body for definition in logic.definitions_in(roots) for body in logic.defining_terms(definition)]
    return (part for root in roots for part in logic.subterms(root))


def _subject(clause: Clause) -> Register | None:
    """The parameter of which a type invariant is required."""
    parts = logic.subterms(clause.term) if clause.keyword == "type invariant" else ()
    return next((part.register for part in parts if isinstance(part, logic.Local)), None)


def _nestings(cell: Given, other: Given) -> Iterator[tuple[Given, Given]]:
    if may_lie_in(cell.type, other.type):
        yield cell, other
    if not other.is_shape and other.variable is None and may_lie_in(other.type, cell.type):
        yield other, cell


def _given(obligations: ProofObligations, normaliser: Normaliser) -> tuple[list[Given], list[Given]]:
    """The `\\valid` cells; and the shapes and globals."""
    cells: list[Given] = []
    others: list[Given] = []
    for shape in normaliser.requires.shapes:
        term, text = normaliser.sources.get(shape.roots[0], (None, ""))
        given = Given(shape.owner, text, term, shape, is_shape=shape.kind != "valid")
        (others if given.is_shape else cells).append(given)
    for part in (part for part in _parts(obligations.own.requires) if part not in normaliser.placed):
        is_cell = isinstance(part, Operation) and part.operator in ("valid", "valid_read")
        type = _pointee(part.parts()[0].type) if (is_cell or is_shape(part)) and part.parts() else None
        if type is not None and type.size and (is_cell or not others):
            (cells if is_cell else others).append(Given(type, "", None, None, is_shape=not is_cell))
    for variable in obligations.changing + [
        each for each in obligations.fixed if not each.is_constant and not each.is_library_state
    ]:
        address = logic.Static(variable, variable.type)
        others.append(Given(variable.content, f"&{variable.name}", address, None, variable=variable))
    return cells, others


def _pointee(type: Type) -> Type | None:
    return type.target.target if type.kind == SET and type.target else type.target


def _case(cell: Given, other: Given, shapes: list[Given]) -> Term | None:
    if cell.address is None or other.address is None or (other.shape and other.shape.kind == "user"):
        return None
    if not other.is_shape or (other.shape and other.shape.kind == "cell"):
        tests: list[Term] = [Operation("==", [cell.address, other.address], TRUTH)]
        # Shapes that the two hold in one field are disjoint, so they are then empty.
        fields = [_held_by(holder, shapes) for holder in (cell, other)]
        for root in (root for hop, root in fields[0].items() if hop in fields[1]):
            tests.append(Operation("==", [root, logic.Literal(0, root.type)], TRUTH))
        return Operation("&&", tests, TRUTH) if tests[1:] else tests[0]
    nodes = Operation("nodes", [other.address], Type(SET, "set", 0, target=other.address.type))
    return Operation("in", [cell.address, nodes], TRUTH)


def _held_by(cell: Given, shapes: list[Given]) -> dict[int, Term]:
    """By the offset of its field, the root of each shape that has a cell unless that root is NULL."""
    return {
        each.shape.roots[0].hops[-1].offset: each.address
        for each in shapes
        if each.shape
        and each.address
        and each.shape.kind not in ("lseg", "user")
        and each.shape.roots[0].hops
        if cell.shape and each.shape.roots[0].holder() == cell.shape.roots[0]
    }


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
