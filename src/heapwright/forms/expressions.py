# compiled: heap
"""The expressions of a heap program. They read registers only, and never fault."""

from __future__ import annotations

from typing import Final

from heapwright.forms.types import INT, Type

COMPARISONS: Final = ("==", "!=", "<", "<=", ">", ">=")

#: For each comparison, the orders of its operands in which it holds.
OUTCOMES: Final = {"==": "=", "!=": "<>", "<": "<", "<=": "<=", ">": ">", ">=": "=>"}

#: The source of a `Choice` between orders of evaluation. Its outcome 0 is the order of GCC.
ORDER: Final = "order"


class Expression:
    def __init__(self, type: Type) -> None:
        self.type = type

    def operands(self) -> list[Expression]:
        return []


class Constant(Expression):
    """An integer. With a pointer type, 0 is NULL."""

    def __init__(self, value: int, type: Type) -> None:
        self.type = type
        self.value = value

    def __repr__(self) -> str:
        return str(self.value)


class Register(Expression):
    """A scalar of one function whose address is never taken; `index` is its place in `Function.registers`.

    A variable that lives in memory is a register too: it holds the address of the variable's
    block, and `in_memory` is set. A temporary has no name, and is no root once it is dead.
    """

    def __init__(self, index: int, name: str, type: Type, in_memory: bool = False) -> None:
        self.type = type
        self.index = index
        self.name = name
        self.in_memory = in_memory
        self.is_constant = False  #: of a variable in memory: only its initialiser may write it

    def __repr__(self) -> str:
        return f"{'&' if self.in_memory else ''}{self.name or f'%{self.index}'}"


class Global(Expression):
    """The address of a global, static local or string literal; `index` is its place in `Program.globals`.

    The block, of type `content`, starts as zeros, or with `text` if it is a read-only literal.
    """

    def __init__(self, index: int, name: str, type: Type, content: Type, text: bytes | None = None) -> None:
        self.type = type
        self.index = index
        self.name = name
        self.content = content
        self.text = text
        self.is_constant = text is not None  #: it keeps the value that it is initialised with
        self.alignment = 0  #: if it is known
        self.is_external = True  #: another file may name it
        self.is_users = False  #: a variable that the user's code defines, and not the C library
        #: The C library's own record, as of a stream, which holds no arbitrary value. `optind` is none.
        self.is_library_state = False

    def __repr__(self) -> str:
        return f"&{self.name}"


class FunctionAddress(Expression):
    """`name` is a key of `Program.functions`."""

    def __init__(self, name: str, type: Type) -> None:
        self.type = type
        self.name = name

    def __repr__(self) -> str:
        return f"&{self.name}"


class Binary(Expression):
    """One of `+ - * / % << >> & | ^`, which wrap in `type`, or one of `COMPARISONS`, which give 0 or 1.

    A pointer moves by `pointer + bytes`, and `pointer - pointer` is in bytes too. Division
    truncates. A `Branch` to a `Fail` guards each divisor and shift count that could be bad.
    """

    def __init__(self, operator: str, left: Expression, right: Expression, type: Type) -> None:
        self.type = type
        self.operator = operator
        self.left = left
        self.right = right
        self.compares = operator in COMPARISONS
        self.is_order = self.compares and operator not in ("==", "!=")

    def operands(self) -> list[Expression]:
        return [self.left, self.right]

    def __repr__(self) -> str:
        return f"({self.left!r} {self.operator} {self.right!r})"


class Signed(Binary):
    """One of `+ - * <<` in a signed type, whose overflow is not checked and need not wrap.

    Compilers differ, so an overflow yields any number, in the range of `type` or outside it.
    """


class Cast(Expression):
    """Wraps a number into `type`. An address stays an address in any type that is wide enough."""

    def __init__(self, operand: Expression, type: Type) -> None:
        self.type = type
        self.operand = operand

    def operands(self) -> list[Expression]:
        return [self.operand]

    def __repr__(self) -> str:
        return f"({self.type!r}){self.operand!r}"


class Bounded(Cast):
    """The address of an array member of `size` bytes. No access through it may leave that array.

    One that `runs_on` may reach to the end of its block, or of the array that the operand is bound to.
    """

    def __init__(self, operand: Expression, type: Type, size: int, runs_on: bool) -> None:
        super().__init__(operand, type)
        self.size = size
        self.runs_on = runs_on

    def __repr__(self) -> str:
        return f"{self.operand!r}[:{'' if self.runs_on else self.size}]"


class Enclosing(Cast):
    """A conversion to a pointer to a struct or union, as in `container_of`.

    If the operand is `Bounded` to an array that is a part of that object, the bounds are lifted.
    """


class Overflows(Expression):
    """1 if the exact result of `operation` lies outside its type, else 0."""

    def __init__(self, operation: Binary) -> None:
        self.type = INT
        self.operation = operation

    def operands(self) -> list[Expression]:
        return [self.operation.left, self.operation.right]

    def __repr__(self) -> str:
        return f"overflows{self.operation!r}"


class Choice(Expression):
    """An input that is only tested for zero, from the function `source`. It is always a whole condition."""

    def __init__(self, source: str) -> None:
        self.type = INT
        self.source = source

    def __repr__(self) -> str:
        return f"{self.source}()"


def compute(operator: str, left: int, right: int) -> int:
    """The exact result of a `Binary`, before it is wrapped."""
    first = ord(operator[0])  # Compiled, this is much faster than comparing strings.
    if first == ord("+"):
        return left + right
    if first == ord("="):
        return int(left == right)
    if first == ord("!"):
        return int(left != right)
    if first == ord("-"):
        return left - right
    if first == ord("*"):
        return left * right
    if first == ord("<") and operator != "<<":
        return int(left < right or (left == right and len(operator) == 2))
    if first == ord(">") and operator != ">>":
        return int(left > right or (left == right and len(operator) == 2))
    if operator in ("/", "%"):
        quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
        return quotient if operator == "/" else left - quotient * right
    if operator in ("<<", ">>"):
        return left << right if operator == "<<" else left >> right
    return left & right if operator == "&" else left | right if operator == "|" else left ^ right
