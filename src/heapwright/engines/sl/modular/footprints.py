"""A shape may stay folded while the code runs only if its definition reads no cell outside it."""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.contracts.clauses import is_shape
from heapwright.contracts.definitions import NoNormalForm, alternatives, split_address
from heapwright.engines.sl.modular.terms import beyond
from heapwright.forms import logic
from heapwright.forms.logic import Apply, Definition, Term

#: A term, and the offsets of the pointer fields that are followed from it.
_Path = tuple[object, ...]


def check_own_reads(shape: Definition) -> None:
    """In each case, of it and of the shapes in it, what is read is a `\\cell` or the root of a shape."""
    for each in dict.fromkeys([shape, *logic.definitions_in(logic.defining_terms(shape))]):
        if each.kind == "shape" and each.body is not None and not _reads_own_cells(each.body):
            raise beyond(f"`{each.name}`, which may read a cell that is not its own,")


def _reads_own_cells(body: Term) -> bool:
    try:
        cases = alternatives(body)
    except NoNormalForm:
        return False
    for case in cases:
        owned = {
            _path(term.parts()[0], {}) for term, holds in case if holds and is_shape(term) and term.parts()
        }
        if not all(owned.issuperset(_cells_read(term, {}, ())) for term, _ in case):
            return False
    return True


def _path(pointer: Term, names: dict[Term, _Path]) -> _Path:
    base, offset = split_address(pointer)
    if offset:
        return (pointer, *names.values())
    if isinstance(base, logic.Read):
        holder, offset = split_address(base.address)
        return (*_path(holder, names), offset)
    return names.get(base, (base,))


def _cells_read(term: Term, names: dict[Term, _Path], entered: tuple[Definition, ...]) -> Iterator[_Path]:
    if isinstance(term, logic.Read):
        yield _path(split_address(term.address)[0], names)
    if isinstance(term, logic.Let):
        names = names | {term.variable: _path(term.value, names)}
    for part in term.parts():
        yield from _cells_read(part, names, entered)
    if isinstance(term, Apply) and not is_shape(term):
        definition = term.definition
        if definition.body is None or definition in entered:
            yield ()  # It may read any.
            return
        given = (_path(argument, names) for argument in term.arguments)
        inner: dict[Term, _Path] = dict(zip(definition.parameters, given, strict=True))
        yield from _cells_read(definition.body, inner, (*entered, definition))
