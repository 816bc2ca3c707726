"""A summary of what each function does with its parameters, and of what all of them do with each field.

A forward data-flow analysis follows where each value came from, bottom-up over the call graph. It only
decides which clients are legitimate, so it need not be complete: what it misses costs a proof.
"""

from __future__ import annotations

from collections.abc import Iterable
from enum import Flag, auto
from typing import NamedTuple

from heapwright.forms.types import STRUCT, UNION, Type

#: Steps of a path that are no offsets: any element of an array, and what a function pointer returns.
ELEMENT, RETURNED = -1, -2
#: Of a struct, no more bytes than these are told apart.
WIDEST = 4096


class Origin(NamedTuple):
    """Where a value came from: `root`, and then a load at each offset of the `path`.

    A root is the index of a parameter, a `Slot`, or something that the function made itself.
    """

    root: object
    path: tuple[int, ...] = ()
    is_number: bool = False

    @property
    def is_given(self) -> bool:
        return isinstance(self.root, int)


class Slot(NamedTuple):
    """One field of all structs of a type, or of a global."""

    owner: object
    offset: int


class Does(Flag):
    NOTHING = 0
    READS = auto()
    WRITES = auto()
    INDEXES = auto()  #: at an offset that is no constant; or of a number, it goes into such an offset
    PRECEDES = auto()  #: at a negative one
    MEASURES = auto()  #: as a string, with no limit
    FREES = auto()
    CALLS = auto()
    SIZES = auto()  #: an allocation
    ORDERS = auto()  #: by `<` or `>`
    LIMITS = auto()  #: by `<` or `>`, something that is no constant
    TESTS = auto()  #: for NULL or for a sign, other than in an `assert`
    DELEGATES = auto()  #: to a function that tests it
    ANSWERS = auto()  #: it returns whether it is NULL, so that a call is a test
    TRUSTS = auto()  #: uses it, where no callee has tested it
    KEEPS = auto()  #: stores it, other than in a local


ACCESSES = Does.READS | Does.WRITES
BOUNDS = Does.SIZES | Does.LIMITS | Does.INDEXES
#: What holds of a value if it holds of a field that the value is stored in.
INHERITED = ACCESSES | Does.INDEXES | Does.PRECEDES | Does.MEASURES | Does.FREES | Does.CALLS | Does.SIZES


class Extent(NamedTuple):
    """So many bytes for each unit of the product of the numbers, or of their sum."""

    numbers: frozenset[Origin]
    scale: int
    is_product: bool
    is_stated: bool  #: it is the size of a range, and not only compared with an index


class Use:
    """What is done with the values of one origin. A mask has a bit for each byte that they point to."""

    def __init__(self) -> None:
        self.does = Does.NOTHING
        self.read = 0  #: before it may have been written
        self.written = 0
        self.structs: set[Type] = set()  #: as which they are accessed
        self.extents: set[Extent] = set()
        self.compared: set[Origin] = set()  #: with these pointers
        self.flows: set[Origin] = set()  #: into these fields

    @property
    def size(self) -> int:
        """The bytes that are accessed at constant offsets."""
        return (self.read | self.written).bit_length()

    def weight(self) -> tuple[object, ...]:
        sizes = (len(self.structs), len(self.extents), len(self.compared), len(self.flows))
        return (self.does, self.read, self.written, *sizes)


#: An origin, and for a pointer how far it has moved if that is a constant, or for a number its factor.
Derived = tuple[Origin, int | None]
Value = frozenset[Derived]


class Summary:
    def __init__(self) -> None:
        self.uses: dict[Origin, Use] = {}  #: of the parameters, and of what is loaded through them
        self.result: Value = frozenset()
        self.result_types: set[Type] = set()  #: before they are converted
        self.stores: dict[tuple[int, int], Value] = {}  #: by parameter and offset
        self.sure: dict[int, int] = {}  #: written through each parameter, unless the call reports a failure
        self.changes: set[object] = set()  #: the structs and globals that it writes to; None for other memory
        self.allocates = False
        self.frees = False

    def use(self, parameter: int, *path: int, is_number: bool = False) -> Use:
        return self.uses.get(Origin(parameter, path, is_number)) or Use()

    def weight(self) -> object:
        uses = {origin: use.weight() for origin, use in self.uses.items()}
        return (uses, self.result, dict(self.stores), len(self.changes), self.allocates, self.frees)


def field_of(struct: Type, offset: int, is_number: bool = False) -> Origin:
    """A struct inside another has the same fields as one that stands alone."""
    for field in struct.fields if struct.kind == STRUCT else []:
        if field.type.kind in (STRUCT, UNION) and 0 <= offset - field.offset < field.type.size:
            return field_of(field.type, offset - field.offset, is_number)
    return Origin(Slot(struct, offset), (), is_number)


def mask_of(offset: int, size: int) -> int:
    return ((1 << min(size, WIDEST)) - 1) << offset if 0 <= offset < WIDEST else 0


def merged(uses: Iterable[Use], does: Does = ~Does.NOTHING) -> Use:
    whole = Use()
    for use in uses:
        whole.does |= use.does & does
        whole.read |= use.read
        whole.written |= use.written
        whole.structs |= use.structs
        whole.extents |= use.extents
        whole.flows |= use.flows
    return whole
