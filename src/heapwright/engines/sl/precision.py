# compiled: heap
"""What the analysis keeps. It starts with little, and keeps more after each alarm."""

from __future__ import annotations

from heapwright.forms.commands import Access, Allocate
from heapwright.forms.expressions import Binary, Constant, Expression
from heapwright.forms.flow import expressions_of, registers_in
from heapwright.forms.program import Function, Program
from heapwright.forms.types import POINTER, STRUCT, Type


class Survey:
    """What the program's text suggests is worth keeping."""

    def __init__(self, program: Program) -> None:
        self.indices: dict[Function, int] = {}  #: the registers that choose an element of an array
        self.structs: dict[int, Type] = {}  #: by size, those that hold pointers
        self.computes = False
        self.compares = False
        constants = {0}
        for function in program.functions.values():
            self.indices[function] = 0
            for command in function.code:
                type = (
                    command.owner
                    if isinstance(command, Access)
                    else command.content
                    if isinstance(command, Allocate)
                    else None
                )
                if (
                    type is not None
                    and type.kind == STRUCT
                    and type.size not in self.structs
                    and holds_pointer(type)
                ):
                    self.structs[type.size] = type
                for expression in expressions_of(command):
                    if isinstance(expression, Binary):
                        self._note(function, expression, constants)
        self.thresholds = sorted({constant + step for constant in constants for step in (-1, 0, 1)})

    def _note(self, function: Function, operation: Binary, constants: set[int]) -> None:
        if operation.compares:
            if operation.left.type.kind != POINTER:
                self.compares = True
                constants.update([part.value for part in operation.operands() if isinstance(part, Constant)])
        elif operation.type.kind != POINTER:
            self.computes = True
        elif not function.is_model:
            offset: list[Expression] = [operation.right]
            self.indices[function] |= registers_in(offset)


def holds_pointer(type: Type) -> bool:
    element = type.target
    if type.kind != POINTER and element is not None:
        return holds_pointer(element)
    return type.kind == POINTER or any(holds_pointer(field.type) for field in type.fields)


class Precision:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.keeps_data = False  #: ranges of the numbers in cells, and not only constants
        self.counted: list[int] = []  #: the sizes of the cells that are counted
        self.ordered: list[int] = []  #: the keys of the fields whose order labels pointers
        self.relates_data = False  #: how any two numbers compare
        self.exact_up_to = 0  #: counters this small tell states apart
        self.is_finest = (
            False  #: dead variables, allocation sites, strict order, and NULL apart from the rest
        )


def ladder(survey: Survey, ordered: list[int], needs_order: bool) -> list[Precision]:
    """From the cheapest to the finest, without the steps that could not help this program."""
    steps = [Precision(survey) for _ in range(5)]
    for level, step in enumerate(steps):
        step.keeps_data = level >= 1
        step.counted = sorted(survey.structs)[:4] if level >= 1 and survey.computes else []
        step.relates_data = level >= 2
        step.ordered = ordered if level >= 2 else []
        step.is_finest = level == 3
        step.exact_up_to = 40 if level == 4 else 0
    useful = [
        not needs_order,
        survey.compares and not needs_order,
        survey.compares or needs_order,
        True,
        survey.computes,
    ]
    return [step for level, step in enumerate(steps) if useful[level]]
