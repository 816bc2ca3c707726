"""What a legitimate client passes for each parameter, as data. `interface.py` assigns the roles."""

from __future__ import annotations

from dataclasses import dataclass, field

from heapwright.clients.usage import Extent, Origin
from heapwright.forms.expressions import FunctionAddress, Global
from heapwright.forms.logic import Term
from heapwright.forms.program import Function
from heapwright.forms.types import Field, Type

#: The names of the registers for the blocks of a client: those that it keeps, and those that it gives up.
KEPT, GIVEN_UP = "<kept>", "<given up>"
#: Globals that change together, and so have one invariant.
Group = tuple[Global, ...]


@dataclass(eq=False)
class Role:
    type: Type
    is_optional: bool = field(default=False, kw_only=True)  #: it may be NULL


@dataclass(eq=False)
class Number(Role):
    origin: Origin
    low: int
    high: int


@dataclass(eq=False)
class Payload(Role):
    """A pointer that the library never reads through."""


@dataclass(eq=False)
class Callback(Role):
    address: FunctionAddress
    hook: str  #: `allocator`, `deallocator`, or just `callback`


@dataclass(eq=False)
class Memory(Role):
    """A block of the client's. If it `is_given_up`, it comes from `malloc`, and the library may free it."""

    is_given_up: bool = field(default=False, kw_only=True)

    @property
    def name(self) -> str:
        return GIVEN_UP if self.is_given_up else KEPT


@dataclass(eq=False)
class Text(Memory):
    is_written: bool
    extent: Extent | None = None  #: its least length; or if it is written, the room in which it lies


@dataclass(eq=False)
class Buffer(Memory):
    """Of this `extent`, or else of `size` bytes. With neither, the size is any that an `End` marks."""

    extent: Extent | None
    size: int = 0
    is_written: bool = False


@dataclass(eq=False)
class End(Role):
    start: int  #: the parameter that is the buffer


@dataclass(eq=False)
class Texts(Memory):
    """An array of strings, with a NULL behind the last."""

    count: Origin | None


@dataclass(eq=False)
class Record(Memory):
    """One `content`. The fields that are not listed are left unset."""

    content: Type
    fields: list[tuple[Field, Role]]
    outputs: list[Field] = field(default_factory=list)  #: where the call may leave an object


@dataclass(eq=False)
class Begun(Memory):
    """Room for an object, which the call begins."""

    content: Type
    tag: int = 0  #: of its class, which is stored at its start; 0 if it has none


@dataclass(eq=False)
class Made(Role):
    """What a function of the client returns. A run passes it the `inputs`, and a proof covers all results."""

    maker: FunctionAddress
    inputs: list[Number]
    length: Field | None = None  #: of an array. The first input sets it.
    twins: list[Made] = field(default_factory=list)  #: the earlier arguments that may be this very one


@dataclass(eq=False)
class Stream(Role):
    """A `FILE` that is open for reading and writing."""

    opener: FunctionAddress
    standard: Global | None  #: the array of the standard streams, if the library knows of them
    is_compared: bool = False  #: with another pointer, which may be the same stream


@dataclass(eq=False)
class Rest(Role):
    """Variable arguments, or a `va_list` of them. A client's format fits them, and it passes no others."""

    is_list: bool


@dataclass(eq=False)
class Content(Role):
    """No argument, but the bytes of each file that the call is the first to read."""


@dataclass(eq=False)
class Held(Role):
    """An object of the library, in any state that clients can build."""

    content: Type
    is_freed: bool = False
    is_constant: bool = False  #: so it stays the client's
    is_linked: bool = False  #: into another object, which then owns it
    is_member: bool = False  #: of another argument, or of whatever it is linked to
    is_ended: bool = False  #: if the call frees all that it owns, since it sets none of its pointers
    is_replaced: bool = False  #: by what the call returns, if that reaches it
    containers: list[Held] = field(default_factory=list)  #: the arguments to which it may belong
    twins: list[Held] = field(
        default_factory=list
    )  #: those with which it is compared, so that they may be one
    tags: tuple[int, ...] = ()  #: of the classes that it may have, if others share its struct
    substitute: Made | None = None  #: is passed in place of NULL


class Operation:
    """One thing that a client can do: a public function, or what it may do itself with a visible field."""

    def __init__(self, function: Function, roles: list[Role]) -> None:
        self.function = function
        self.name = function.name
        self.roles = roles
        self.result: Type | None = None  #: the kind of object that it may return
        self.results: list[Type] = []  #: all those kinds, if only the object itself tells which it is
        self.writes = False  #: to an object or a global
        self.restructures = False  #: it writes more than plain numbers, so that iterators go stale
        self.groups: list[Group] = []  #: that it mentions
        self.requires: list[Term] = []
        self.guard: Function | None = None  #: the client first asks this of the first argument, and gets true
        self.content: Content | None = None  #: if it reads files
        self.obstacle = ""  #: why its roles cover only some clients, so that it is searched but not proved
        self.pattern = ""  #: as C, with `{0}` for the first argument, if it is no call
        #: What it returns when it has built all that it should, and when it has not.
        self.successes: set[int] = set()
        self.failures: set[int] = set()
        self._all = list(roles)
        for role in self._all:
            self._all += _inner_roles(role)
        self._held = [role for role in self._all if isinstance(role, Held)]

    def __repr__(self) -> str:
        return self.name

    def has_failed(self, result: int, is_evident: bool) -> bool:
        """Whether a client takes the result for a failure. `is_evident` if no object could be built."""
        return (
            bool(self.successes) and result not in self.successes and (is_evident or result in self.failures)
        )

    def made(self) -> list[Type]:
        """The kinds of object that it may return or begin."""
        found = [role.content for role in self.all_roles() if isinstance(role, Begun)]
        outputs = (field for role in self.roles if isinstance(role, Record) for field in role.outputs)
        results = (self.result, *self.results[1:])
        return [type for type in (*found, *(field.type.target for field in outputs), *results) if type]

    def all_roles(self) -> list[Role]:
        return self._all if self.content is None else [*self._all, self.content]

    def held(self) -> list[Held]:
        return self._held

    def plain(self) -> list[Role]:
        """All but the objects."""
        return [role for role in self.all_roles() if not isinstance(role, Held)]

    def numbers(self) -> dict[Origin, Number]:
        return {role.origin: role for role in self.all_roles() if isinstance(role, Number)}

    def fields_to(self, origin: Origin) -> list[Field] | None:
        """Those that are loaded on the way from a parameter, if the types say so."""
        assert isinstance(origin.root, int)
        role, found = self.roles[origin.root], []
        content = role.content if isinstance(role, Held | Record) else None
        for offset in origin.path:
            inner = (
                next((each for each in members(content) if each.offset == offset), None) if content else None
            )
            if inner is None:
                return None
            found.append(inner)
            content = inner.type.target
        return found


def _inner_roles(role: Role) -> list[Role]:
    if isinstance(role, Record):
        return [inner for _, inner in role.fields]
    if isinstance(role, Made):
        return list(role.inputs)
    return [role.substitute] if isinstance(role, Held) and role.substitute else []


def members(type: Type) -> list[Field]:
    """The scalars in it, or itself."""
    return type.scalars() if type.is_aggregate else [Field("", 0, type)]


class Unusable(Exception):
    """No client can be built for this function. The message says why."""
