# compiled: heap
"""The closed set of commands of a heap program: the one meaning of C and Java for every engine.

A command is a node of its function's control-flow graph. A pointer is a block and a byte offset.
Memory that was never written, like a register that was never assigned, holds any number, which is
no valid pointer.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

from heapwright.forms.expressions import Expression, Register
from heapwright.forms.types import Type
from heapwright.result import Position

NOWHERE: Final = Position("")

HEAP: Final = "heap"  #: until `Free`
STACK: Final = "stack"  #: until its register is released
ALLOCA: Final = "alloca"  #: until its function returns
STATIC: Final = "static"
LIBRARY: Final = "library"  #: the C library's own, such as a stream: it never leaks, and is not for `free`

#: No string, input, or count of nodes passes this, unless a property says otherwise.
LONGEST_INPUT: Final = 1 << 29
#: In a library, no allocation of more bytes than this succeeds, so that a capacity can double in an `int`.
ELEMENTS_LIMIT: Final = 1 << 29
#: A larger local, variable-length array or `alloca` overflows the stack.
LARGEST_LOCAL: Final = 8 << 20

#: The message of a `Fail` for an access that leaves its array, though perhaps not its block.
OUTSIDE_ARRAY: Final = "{} goes outside its array"
#: The operation of a `Calculate` for a product that a compiler may fuse with a sum, and so not round.
FUSABLE: Final = "fusable *"
#: An `Assign` marks a call of which only the checks are left. Its type's name is this, then the callee's.
INLINED: Final = "call of "


class Command:
    """`next` indexes `Function.code`, and is -1 where the run or the function ends.

    `position` spans the source text that the command came from, for traces and messages.
    """

    def __init__(self) -> None:
        self.position: Position = NOWHERE
        self.next = -1
        self.target: Register | None = None  #: the register that it writes
        self.initialises = False  #: it writes to a variable as a part of that variable's initialiser

    def reads(self) -> list[Expression]:
        return []

    def successors(self) -> list[int]:
        return [self.next] if self.next >= 0 else []


class Assign(Command):
    def __init__(self, target: Register, value: Expression) -> None:
        super().__init__()
        self.target = target
        self.value = value

    def reads(self) -> list[Expression]:
        return [self.value]


class Input(Command):
    """`target` takes any number of its type, as the result of the function `source`.

    An empty `source` stands for a result that is not modelled, as of floating point. A proof covers
    every number there, and no counterexample may depend on it.
    """

    def __init__(self, target: Register, source: str) -> None:
        super().__init__()
        self.target = target
        self.source = source


class Calculate(Input):
    """Floating point, which is exact where the operands are known, and else a number that is not modelled.

    `operation` is one of `+ - * /`, a comparison, `convert` (to the target's type), `negate`, or a function
    whose result IEEE 754 fixes: `fabs copysign signbit floor ceil trunc round rint sqrt fmod ldexp
    fmin fmax fma remainder modf`, and the `fraction` and `exponent` of `frexp`.
    """

    def __init__(self, target: Register, operation: str, arguments: list[Expression]) -> None:
        super().__init__(target, "")
        self.operation = operation
        self.arguments = arguments

    def reads(self) -> list[Expression]:
        return self.arguments


class Access(Command):
    """A scalar of `type` at `offset` bytes from `address`.

    `owner` is the struct, and `field` the path in it (`link.next`), when the source names them.
    """

    def __init__(self, address: Expression, offset: int, type: Type) -> None:
        super().__init__()
        self.address = address
        self.offset = offset
        self.type = type
        self.owner: Type | None = None
        self.field = ""


class Load(Access):
    def __init__(self, target: Register, address: Expression, offset: int, type: Type) -> None:
        super().__init__(address, offset, type)
        self.target = target

    def reads(self) -> list[Expression]:
        return [self.address]


class Store(Access):
    def __init__(self, address: Expression, offset: int, type: Type, value: Expression) -> None:
        super().__init__(address, offset, type)
        self.value = value

    def reads(self) -> list[Expression]:
        return [self.address, self.value]


class Allocate(Command):
    """A new block of `size` bytes, or NULL if it `may_fail`. `content` is its type where that is known.

    On the `STACK`, it ends the block that `target` held before, if any.
    """

    def __init__(self, target: Register, size: Expression, storage: str, content: Type | None) -> None:
        super().__init__()
        self.target = target
        self.size = size
        self.storage = storage
        self.content = content
        self.zeroed = False
        self.may_fail = False
        self.is_open = False  #: of a `LIBRARY` block: the program may read and write it
        self.alignment = 0  #: of a block that is not on the `HEAP`, if it is known

    def reads(self) -> list[Expression]:
        return [self.size]


class Free(Command):
    """Does nothing for NULL."""

    def __init__(self, pointer: Expression) -> None:
        super().__init__()
        self.pointer = pointer

    def reads(self) -> list[Expression]:
        return [self.pointer]


class Bulk(Command):
    """An operation on a range of bytes.

    - `copy` and `move` (destination, source, size): a `copy` of ranges that partly overlap is a fault.
    - `fill` (destination, byte, size).
    - `extent` (pointer): `target` takes the size of the heap block that starts at the pointer. Anything
      else is an invalid free. `realloc` is built from it.
    """

    def __init__(self, operation: str, arguments: list[Expression], target: Register | None = None) -> None:
        super().__init__()
        self.operation = operation
        self.arguments = arguments
        self.target = target
        #: A call of the C library, for which NULL is a fault even with no bytes.
        self.is_call = False

    def reads(self) -> list[Expression]:
        return self.arguments


class Intrinsic(Command):
    """A step of a model of the C library. `frontends/c/libc/heapwright.h` describes each operation.

    Only the search and `sl` know them. `source` names the input that the step takes, if it takes one.
    """

    def __init__(
        self, target: Register | None, operation: str, arguments: list[Expression], source: str = ""
    ) -> None:
        super().__init__()
        self.target = target
        self.operation = operation
        self.arguments = arguments
        self.source = source

    def reads(self) -> list[Expression]:
        return self.arguments


class Branch(Command):
    """Goes to `next` if the condition holds, else to `otherwise`. A comparison, `Overflows` or `Choice`."""

    def __init__(self, condition: Expression) -> None:
        super().__init__()
        self.condition = condition
        self.otherwise = -1

    def reads(self) -> list[Expression]:
        return [self.condition]

    def successors(self) -> list[int]:
        return [self.next, self.otherwise]


class Call(Command):
    """`callee` is a `FunctionAddress` unless the call is through a pointer.

    A struct is passed by its address, and the callee copies it. A struct is returned through an
    address that the caller passes first.
    """

    def __init__(self, target: Register | None, callee: Expression, arguments: list[Expression]) -> None:
        super().__init__()
        self.target = target
        self.callee = callee
        self.arguments = arguments

    def reads(self) -> list[Expression]:
        return [self.callee, *self.arguments]


class Return(Command):
    """Ends the frame, with its registers and its stack and alloca blocks."""

    def __init__(self, value: Expression | None) -> None:
        super().__init__()
        self.value = value

    def reads(self) -> list[Expression]:
        return [] if self.value is None else [self.value]


class Release(Command):
    """A scope ends: its registers are roots no more, and the blocks of those `in_memory` die."""

    def __init__(self, registers: list[Register]) -> None:
        super().__init__()
        self.registers = registers

    def reads(self) -> list[Expression]:
        return [register for register in self.registers if register.in_memory]


class Stop(Command):
    """The run ends with no fault. `how` is `abort`, `exit`, or `assume` for a run that does not count."""

    def __init__(self, how: str) -> None:
        super().__init__()
        self.how = how


class Fail(Command):
    """Reaching this is a fault with the finding id `id`. `{}` in the message stands for the source text."""

    def __init__(self, id: str, message: str) -> None:
        super().__init__()
        self.id = id
        self.message = message


class Unmodelled(Command):
    """Reaching this makes the verdict `unknown`."""

    def __init__(self, reason: str) -> None:
        super().__init__()
        self.reason = reason


class Annotation:
    """The text of a `/*@ ... */` or `//@` comment, which begins at `position`, and the variables in scope."""

    def __init__(self, text: str, position: Position, scope: Mapping[str, Expression]) -> None:
        self.text = text
        self.position = position
        self.scope = dict(scope)  #: each is a `Register`, a `Global` or a `FunctionAddress`
        self.types: dict[str, Type] = {}  #: by typedef name, or as `struct node`; before those of the program
        self.constants: dict[str, int] = {}  #: enumerators
        self.macros: dict[str, str] = {}  #: the text after the name, so `(a, b) a + b` or ` 10`
        self.starts_contract = False  #: it stands on another declaration of its function than the one before


class Mark(Command):
    """Does nothing. It stands for a source label, the head of a source loop, or annotations on a statement.

    A loop's head carries the annotations before the loop, and comes before the loop's test.
    """

    def __init__(self, label: str = "", is_loop: bool = False) -> None:
        super().__init__()
        self.label = label
        self.is_loop = is_loop
        self.is_endless = False  #: a loop with no test that can fail, and no `break`
        self.annotations: list[Annotation] = []
