# compiled: sl
"""One pass over a program's code, which finds what an abstraction of it may need to keep.

Nothing here bears on soundness. A poor survey costs time or a proof.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.sl.groups import independent_groups
from heapwright.forms.commands import (
    HEAP,
    LONGEST_INPUT,
    Access,
    Allocate,
    Assign,
    Bulk,
    Call,
    Free,
    Input,
    Intrinsic,
    Load,
    Store,
)
from heapwright.forms.expressions import Binary, Cast, Constant, Expression, FunctionAddress, Global, Register
from heapwright.forms.flow import Flow, expressions_of, registers_in, with_operands
from heapwright.forms.program import Function, Program
from heapwright.forms.types import ARRAY, INTEGER, POINTER, STRUCT, VOID, Type
from heapwright.semantics.memory import key_of

#: With more variables than this that are NULL or a list of their own, it pays to join the two cases.
MANY_VARIABLES: Final = 4
#: A field that is given more constants than this holds data, and does not tell kinds of cells apart.
_MANY_CONSTANTS: Final = 8
_SMALLEST_BUFFER: Final = 16
_MOST_LETTERS: Final = 4
_LARGEST_VARIABLE: Final = 4096
_NO_STRINGS: Final = ("abstract", "between", "pin", "is_object", "dispose", "replace", "aligned")


class Survey:
    """What the program's text suggests is worth keeping."""

    def __init__(self, program: Program) -> None:
        self.indices: dict[Function, int] = {}  #: the registers that choose an element of an array
        self.subscripts: dict[
            Function, int
        ] = {}  #: those that may go into any index, or be compared with one
        self.counters: dict[Function, int] = {}  #: those that are given the result of arithmetic
        #: The struct and key of each such member, and for a global its index.
        self.varying: set[object] = set()
        self.sums: set[tuple[Type | None, int]] = set()  #: those of them that are given a sum
        self.counter_keys: set[int] = set()  #: their keys, and those of such numbers that are not in arrays
        #: The functions of the user's that store no pointer, free no node, and call no other.
        self.readers = {each for each in program.functions.values() if _only_reads(program, each)}
        self.structs: dict[int, Type] = {}  #: by size, those that hold pointers
        self.loads: dict[tuple[object, int], int] = {}  #: of each link, by the size of its struct and its key
        self.flags: set[object] = set()  #: the variables and fields to which a number is assigned
        self.groups = independent_groups(program)  #: of globals, if there are many
        self.most_links = 0  #: in one variable
        self._pointer_keys: dict[Type, list[int]] = {}
        self.has_strings = False  #: whether any is measured
        self._walks = False
        self._has_ranges = False  # that the user's code fills or copies, and whose size is computed
        self.computes = False
        self.compares = False
        self.multiplies = False  #: two numbers of which neither is a constant
        self.divides = False  #: by a number that is no constant
        self.looks_behind = False  #: as in `a[i - 1]`
        self.scales: set[int] = set()  #: sizes of elements
        self.strides: set[int] = set()  #: those of the arrays that the user's code goes through
        self.headers = {0}  #: the sizes of structs, and the offsets of their last members
        self.steps = {0}
        self.most_variables = 0  #: that may be NULL, and are live at once
        #: The models whose loops run on known strings, and so are followed turn by turn.
        self.exact = {
            each for each in program.functions.values() if each.is_model and program.language == "c"
        }
        constants = {0}
        self.stored: dict[tuple[Type | None, int], set[int]] = {}  #: the constants that each field is given
        for function in program.functions.values():
            self.indices[function] = 0
            self.subscripts[function] = 0 if function in self.exact else _subscripts(function)
            self.counters[function] = 0 if function in self.exact else _counters(function)
            sums = [c.target for c in function.code if isinstance(c, Assign) and _is_sum(c.value)]
            summed = registers_in([register for register in sums if register is not None])
            self.most_variables = max(self.most_variables, _nullable_variables(function))
            for command in function.code:
                if isinstance(command, Bulk) and not function.is_model:
                    self._has_ranges |= not isinstance(command.arguments[-1], Constant)
                self.has_strings |= isinstance(command, Intrinsic) and command.operation not in _NO_STRINGS
                type = (
                    command.owner
                    if isinstance(command, Access)
                    else command.content
                    if isinstance(command, Allocate)
                    else None
                )
                if type is not None and type.kind == STRUCT and type.fields and not function.is_model:
                    self.headers.update([type.size, type.fields[-1].offset])
                if (
                    type is not None
                    and type.kind == STRUCT
                    and type.size not in self.structs
                    and holds_pointer(type)
                ):
                    self.structs[type.size] = type
                if (
                    isinstance(command, (Assign, Store))
                    and isinstance(command.value, Constant)
                    and command.value.type.kind != POINTER
                ):
                    self.flags.add(command.field if isinstance(command, Store) else command.target)
                    if isinstance(command, Store):
                        place = (command.owner, key_of(command.offset, command.type))
                        self.stored.setdefault(place, set()).add(command.value.value)
                if (
                    isinstance(command, Store)
                    and command.type.kind == INTEGER
                    and _is_computed(command.value)
                ):
                    address = command.address
                    key = key_of(command.offset, command.type)
                    is_counter = function not in self.exact and (
                        command.owner or not isinstance(address, Binary)
                    )
                    if registers_in([command.value]) & summed or _is_sum(command.value):
                        self.sums.add((command.owner, key))
                    self.counter_keys.update([key] if is_counter else [])
                    if not _is_letter(command):
                        self.varying.add(
                            (address.index if isinstance(address, Global) else command.owner, key)
                        )
                if isinstance(command, Load) and type is not None and command.type.target is type:
                    link = (type.size, key_of(command.offset, command.type))
                    self.loads[link] = self.loads.get(link, 0) + 1
                if isinstance(command, (Assign, Call, Store)) and not function.is_model:
                    constants.update([part.value for part in command.reads() if isinstance(part, Constant)])
                for expression in expressions_of(command):
                    if isinstance(expression, Binary):
                        self._note(function, expression, constants)
        allocations = [c for f in program.functions.values() for c in f.code if isinstance(c, Allocate)]
        self._computes_sizes = not all(isinstance(c.size, Constant) for c in allocations)
        self.buffers: set[int] = set()  #: the sizes of the user's arrays of characters
        for function in [function for function in program.functions.values() if not function.is_model]:
            for array in [c.content for c in function.code if isinstance(c, Allocate)] + [
                part.content
                for c in function.code
                for part in expressions_of(c)
                if isinstance(part, Global) and part.text is None
            ]:
                if (
                    array is not None
                    and array.kind == ARRAY
                    and array.target is not None
                    and array.target.size == 1
                ):
                    self.buffers.add(array.size)
        for content in [
            *[variable.content for variable in program.globals],
            *[c.content for c in allocations],
        ]:
            if content is not None and content.size <= _LARGEST_VARIABLE and holds_pointer(content):
                self.most_links = max(self.most_links, len(self.pointer_keys(content)))
        self.letters = _letters(program)  #: the characters that strings are searched for most often
        #: The struct and key of each field that is given many constants.
        self.crowded = {place for place, values in self.stored.items() if len(values) > _MANY_CONSTANTS}
        #: Where a bound on a difference may come to rest.
        self.gaps = sorted({constant + step for constant in self.steps for step in (-1, 0, 1)})
        self.thresholds = sorted({constant + step for constant in constants for step in (-1, 0, 1)})
        fixed = [c.size.value for c in allocations if isinstance(c.size, Constant) and c.storage != HEAP]
        fixed += [variable.content.size for variable in program.globals if variable.text is None]
        #: Where the bounds on a size that is computed come to rest, when its block is folded.
        self.least_sizes = sorted({1, *self.headers})
        self.most_sizes = sorted({size for size in fixed if size >= _SMALLEST_BUFFER} | {2 * LONGEST_INPUT})

    def has_arrays(self) -> bool:
        """Whether the program goes through any, or makes room for strings or ranges of many lengths."""
        return self.goes_through_arrays() or (self._has_ranges and self._computes_sizes)

    def goes_through_arrays(self) -> bool:
        """One element at a time, which an analysis without segments follows cell by cell."""
        return self._walks or (self.has_strings and self._computes_sizes)

    def pointer_keys(self, type: Type) -> list[int]:
        if type not in self._pointer_keys:
            self._pointer_keys[type] = [
                key_of(f.offset, f.type) for f in type.scalars() if f.type.kind == POINTER
            ]
        return self._pointer_keys[type]

    def number_keys(self, type: Type) -> list[int]:
        """Of a whole number, or of those that are members of a struct."""
        if not type.is_aggregate:
            return [key_of(0, type)] if type.kind == INTEGER else []
        return [
            key_of(f.offset, f.type) for f in type.scalars() if f.type.kind == INTEGER and "[" not in f.name
        ]

    def member_keys(self, type: Type) -> list[int]:
        """Of the scalars of a struct; of its arrays only those that hold pointers."""
        return [
            key_of(f.offset, f.type) for f in type.scalars() if f.type.kind == POINTER or "[" not in f.name
        ]

    def _note(self, function: Function, operation: Binary, constants: set[int]) -> None:
        element = operation.type.target
        if element is not None and function not in self.exact:
            is_step = not isinstance(operation.right, Constant) or operation.left.type.target is element
            self._walks = self._walks or is_step
            self.looks_behind |= holds_pointer(element) and _subtracts(operation)
            self.strides.update([element.size] * (is_step and element.size > 1))
        if operation.compares:
            if operation.left.type.kind != POINTER:
                self.compares = True
                operands = [] if function.is_model else operation.operands()
                constants.update([part.value for part in operands if isinstance(part, Constant)])
        elif operation.type.kind != POINTER:
            self.computes = self.computes or (operation.operator in ("+", "-") and not function.is_model)
            if operation.operator in ("*", "/") and not isinstance(operation.right, Constant):
                self.divides |= operation.operator == "/"
                self.multiplies |= operation.operator == "/" or not isinstance(operation.left, Constant)
            if operation.operator == "*":
                self.scales.update(
                    [
                        part.value
                        for part in operation.operands()
                        if isinstance(part, Constant) and 1 < part.value <= 256
                    ]
                )
            elif isinstance(operation.right, Constant) and operation.operator in ("+", "-"):
                self.steps.update([operation.right.value, -operation.right.value])
        elif operation.type.target is not None and holds_pointer(operation.type.target):
            element = operation.type.target.target
            if element is not None and element.kind == VOID:
                return  # An array of payloads.
            offset: list[Expression] = [operation.right]
            self.indices[function] |= registers_in(offset)


def _letters(program: Program) -> list[int]:
    found: list[int] = []
    for function in [function for function in program.functions.values() if not function.is_model]:
        for command in function.code:
            for part in expressions_of(command):
                if (
                    isinstance(part, Binary)
                    and part.operator in ("==", "!=")
                    and isinstance(part.right, Constant)
                ):
                    operand = part.left.operand if isinstance(part.left, Cast) else part.left
                    found += [part.right.value] * (operand.type.size == 1 or part.right.value >= ord(" "))
            if isinstance(command, Call) and len(command.arguments) == 2:
                text, wanted = command.arguments[0].type.target, command.arguments[1]
                text = text.target if text is not None and text.kind == ARRAY else text
                wanted = wanted.operand if isinstance(wanted, Cast) else wanted
                if text is not None and text.size == 1 and isinstance(wanted, Constant):
                    found.append(wanted.value)
                elif isinstance(wanted, Global) and wanted.text is not None and len(wanted.text) == 2:
                    found.append(wanted.text[0])
    letters = [letter for letter in dict.fromkeys(found) if 0 < letter < 128]
    return sorted(letters, key=found.count, reverse=True)[:_MOST_LETTERS]


def _subtracts(expression: Expression) -> bool:
    if isinstance(expression, Binary) and isinstance(expression.right, Constant):
        step = {"+": 1, "-": -1}.get(expression.operator, 0) * expression.right.value
        if step < 0:
            return True
    return any(_subtracts(operand) for operand in expression.operands())


def _is_computed(value: Expression) -> bool:
    return not isinstance(value, Constant) and not (isinstance(value, Binary) and value.compares)


def _is_sum(value: Expression) -> bool:
    return any(isinstance(part, Binary) and part.operator in ("+", "-") for part in with_operands([value]))


def _is_letter(store: Store) -> bool:
    """Whether a character is copied to a member, as the operator of an expression is."""
    is_member = (
        store.owner is not None and store.type.size == 1 and store.type.signed and "[" not in store.field
    )
    return is_member and isinstance(store.value, Register)


def _only_reads(program: Program, function: Function) -> bool:
    callees = [command.callee for command in function.code if isinstance(command, Call)]
    return (
        all(isinstance(each, FunctionAddress) and program.functions[each.name].is_model for each in callees)
        and not any(isinstance(c, Store) and c.type.kind == POINTER for c in function.code)
        and not any(isinstance(c, Free) and _owns_lists(c.pointer.type) for c in function.code)
    )


def _owns_lists(type: Type) -> bool:
    return type.target is not None and (type.target.kind == VOID or holds_pointer(type.target))


def _subscripts(function: Function) -> int:
    """Those that are stored or passed on count too."""
    found = 0
    groups: list[int] = []
    for command in function.code:
        for part in expressions_of(command):
            if isinstance(part, Binary) and part.type.kind == POINTER:
                found |= registers_in([part.right])
            elif isinstance(part, Binary) and part.compares:
                groups.append(registers_in([part]))
        if isinstance(command, Assign) and command.target is not None:
            groups.append(registers_in([command.value, command.target]))
        elif isinstance(command, (Call, Store)):
            found |= registers_in(command.reads())
    for _ in range(2):
        for group in groups:
            found |= group if group & found else 0
    return found & registers_in(
        [register for register in function.registers if register.type.kind == INTEGER]
    )


def _counters(function: Function) -> int:
    found = 0
    for command in function.code:
        if command.target is not None and command.target.type.kind == INTEGER:
            parts = expressions_of(command) if isinstance(command, Assign) else []
            if isinstance(command, Input) or any(
                isinstance(part, Binary) and not part.compares for part in parts
            ):
                found |= 1 << command.target.index
    return found


def _nullable_variables(function: Function) -> int:
    """The most of them that are live at the head of one loop."""
    nullable = registers_in(
        [
            command.target
            for command in function.code
            if isinstance(command, Assign)
            and isinstance(command.value, Constant)
            and command.target is not None
            and command.target.type.kind == POINTER
        ]
    )
    if nullable.bit_count() <= MANY_VARIABLES:
        return nullable.bit_count()
    flow = Flow(function)
    return max(
        [(live & nullable).bit_count() for index, live in enumerate(flow.live) if flow.is_head[index]],
        default=0,
    )


def holds_pointer(type: Type) -> bool:
    element = type.target
    if type.kind != POINTER and element is not None:
        return holds_pointer(element)
    return type.kind == POINTER or any(holds_pointer(field.type) for field in type.fields)
