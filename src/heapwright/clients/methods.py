"""The precisions at which a library's invariants are sought, in the order in which they are likely to pay."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.clients.interface import parts_of
from heapwright.clients.library import Library
from heapwright.clients.roles import Text
from heapwright.clients.usage import Does, field_of
from heapwright.engines.sl.measures import measures_of
from heapwright.engines.sl.precision import Precision, for_arrays, for_trees
from heapwright.engines.sl.survey import Survey
from heapwright.forms.types import ARRAY, NOTHING, Type

#: An array with no more elements than this is followed element by element.
_FEW_ELEMENTS = 4


class Method(NamedTuple):
    precision: Precision
    cuts: bool = False  #: see `cuts.py`


def methods(library: Library, survey: Survey) -> list[Method]:
    # Small constants are mostly status codes, at each of which a count would pause.
    survey.thresholds = [threshold for threshold in survey.thresholds if not 1 < threshold < 7]
    interface, counting = library.interface, Precision(survey, keeps_data=True)
    arrays = [each for each in for_arrays(survey, set()) if not each.bounds_data and not each.tallied]
    cutting = for_arrays(survey, set())[0]
    roles = [role for operation in library.operations for role in operation.all_roles()]
    has_texts = any(isinstance(role, Text) and role.type.target is NOTHING for role in roles)
    for precision in (*arrays, cutting):
        precision.has_plain_payloads = not has_texts and not interface.habits.keeps_addresses_in_void_arrays()
    parts = parts_of(interface.objects)
    is_linked = any(part.reaches_itself() for part in parts)
    if not survey.has_arrays() and not survey.has_strings:
        order = [counting]
    elif not is_linked:
        order = [*arrays, counting]
    elif any(_has_array(library, part) for part in parts):
        order = arrays
    else:
        order = [counting, *reversed(arrays)]
    trees = for_trees(survey, measures_of(library.program))
    for precision in trees:
        precision.lends_fields = False  # It would lay a leak at another function.
    return [Method(order[0]), *[Method(cutting, True)] * is_linked, *map(Method, [*trees, *order[1:]])]


def _has_array(library: Library, struct: Type) -> bool:
    for field in struct.fields:
        element = field.type.target
        if (
            field.type.kind == ARRAY
            and element is not None
            and field.type.size > _FEW_ELEMENTS * element.size
        ):
            return True
        use = library.interface.habits.field(field_of(struct, field.offset))
        if Does.INDEXES in use.does and (use.extents or (element is not None and element.size > 1)):
            return True
    return False
