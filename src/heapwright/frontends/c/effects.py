"""What a command or a call may read, write and free, and whether it may fault or never return.

Every pointer has a set of origins: a global, a parameter, an allocation in this function, or anything at all
(it was loaded from memory). A function's summary names only what its callers can see, so work on its own
locals and on the blocks that it allocates is no effect. Taking an input and allocating commute with all else.

`copy(t->left)` reads `(parameter 0, struct tree, left)` and more, and writes nothing: two such calls commute.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from heapwright.forms import commands
from heapwright.forms.commands import Access, Allocate, Assign, Branch, Bulk, Call, Command, Intrinsic, Return
from heapwright.forms.expressions import Binary, Cast, Constant, Expression, FunctionAddress, Global, Register
from heapwright.forms.flow import Flow, expressions_of
from heapwright.forms.program import Function, Program
from heapwright.forms.types import POINTER, STRUCT, UNION, Type
from heapwright.frontends.c.points_to import PointsTo

ANYWHERE: Final = "anywhere"  #: any block whose address has escaped
EVERYWHERE: Final = "everywhere"  #: any block at all
_FRESH: Final = "fresh"  #: in a summary's results: a block that the call allocates
#: A global, the number of a parameter, the command that allocates, or one of the three above.
Origin = Global | int | Command | str

_QUERIES = frozenset(
    """abstract aligned between extent is_object length overlap pin readable room short_text shows_function
    somewhere terminated text texts vague vague_bytes writable""".split()  # noqa: SIM905
)
_ALLOCATING = ("short_text", "text", "texts")


class Part(NamedTuple):
    """Bytes of a struct or a variable. Two objects of one struct type are the same, or are apart."""

    whole: Type | Global | Register
    start: int
    end: int

    def is_apart_from(self, other: Part) -> bool:
        return self.whole is other.whole and (self.end <= other.start or other.end <= self.start)


class Touch(NamedTuple):
    origin: Origin
    part: Part | None = None
    frees: bool = False
    blocks: int = -1  #: as `PointsTo` knows them, where it has been asked


class Effect:
    def __init__(self) -> None:
        self.reads: set[Touch] = set()
        self.writes: set[Touch] = set()
        self.results: set[Origin] = set()
        self.may_fault = False
        self.may_exit = False  #: it may end the run without a fault, even if every allocation succeeds
        self.may_loop = False

    @property
    def may_stay(self) -> bool:
        return self.may_exit or self.may_loop

    @property
    def returns_fresh(self) -> bool:
        return self.results <= {_FRESH}

    def weight(self) -> int:
        """It only grows."""
        flags = self.may_fault + self.may_exit + self.may_loop
        return len(self.reads) + len(self.writes) + len(self.results) + flags

    def add(self, other: Effect) -> None:
        self.reads |= other.reads
        self.writes |= other.writes
        self.may_fault |= other.may_fault
        self.may_exit |= other.may_exit
        self.may_loop |= other.may_loop


class Effects:
    def __init__(self, program: Program, is_open: bool = True) -> None:
        """Unless it `is_open`, every run starts at the program's entry, and all the code is here."""
        self._program = program
        self._is_open = is_open
        self._points_to: PointsTo | None = None
        self._summaries: dict[Function, Effect] = {}
        self._origins: dict[Function, dict[Register, set[Origin]]] = {}
        self._escaped: set[Expression] | None = None
        self._addressed: list[Function] = []

    def refine(self) -> None:
        """From now on, also follows pointers through memory. That takes a pass over the whole program."""
        if not self._is_open:
            self._points_to = PointsTo(self._program, self._callees)
            self._summaries.clear()

    def summary(self, function: Function) -> Effect:
        if function not in self._summaries:
            self._solve(function)
        return self._summaries[function]

    def of(self, function: Function, command: Command) -> Effect:
        self.summary(function)
        return self._effect(function, command)

    # Aliasing

    def interfere(self, one: Effect, other: Effect) -> bool:
        pairs = [(one.writes, other.writes), (one.writes, other.reads), (other.writes, one.reads)]
        return any(self._may_overlap(a, b) for first, second in pairs for a in first for b in second)

    def _may_overlap(self, one: Touch, other: Touch) -> bool:
        if not one.blocks & other.blocks:
            return False
        if one.part and other.part and one.part.is_apart_from(other.part):
            return False
        if one.origin == other.origin or EVERYWHERE in (one.origin, other.origin):
            return True
        return self._may_point_to(one, other) or self._may_point_to(other, one)

    def _may_point_to(self, pointer: Touch, target: Touch) -> bool:
        origin = target.origin
        if not isinstance(pointer.origin, int | str):
            return False
        if isinstance(origin, Global):
            is_open = origin.is_external and self._is_open
            return not pointer.frees and (is_open or self._escapes(origin))
        if isinstance(origin, Command) and isinstance(pointer.origin, int):
            return False  # A parameter is older than anything that its function allocates.
        if isinstance(origin, Allocate) and origin.storage == commands.STACK and origin.target is not None:
            return not pointer.frees and self._escapes(origin.target)
        return True

    def _escapes(self, variable: Expression) -> bool:
        if self._escaped is None:
            self._survey()
        return variable in (self._escaped or ())

    def _survey(self) -> None:
        """Finds the variables and functions whose address is used for more than an access or a call."""
        self._escaped = set()
        addressed = {}
        for function in (self._program.initialiser, *self._program.functions.values()):
            for command in function.code:
                for part in _handed_on(command):
                    self._escaped.add(part)
                    if isinstance(part, FunctionAddress):
                        addressed[part.name] = self._program.functions[part.name]
        self._addressed = list(addressed.values())

    # Summaries

    def _callees(self, call: Call) -> list[Function]:
        if isinstance(call.callee, FunctionAddress):
            return [self._program.functions[call.callee.name]]
        if self._escaped is None:
            self._survey()
        return [function for function in self._addressed if len(function.parameters) <= len(call.arguments)]

    def _solve(self, root: Function) -> None:
        """Summarises all that `root` may call, the callees first, and again where a summary has grown."""
        found, callers = [root], dict[Function, set[Function]]()
        self._summaries[root] = Effect()
        for function in found:
            for callee in (
                f for call in function.code if isinstance(call, Call) for f in self._callees(call)
            ):
                callers.setdefault(callee, set()).add(function)
                if callee not in self._summaries:
                    self._summaries[callee] = Effect()
                    found.append(callee)
        waiting = dict.fromkeys(found)
        while waiting:
            function = waiting.popitem()[0]
            before = self._summaries[function].weight()
            self._summarise(function, self._summaries[function])
            if self._summaries[function].weight() != before:
                waiting |= dict.fromkeys(callers.get(function, ()))

    def _summarise(self, function: Function, summary: Effect) -> None:
        if function.annotations:  # A contract may speak of more than the body reads.
            summary.reads.add(Touch(EVERYWHERE))
            summary.may_fault = True
        is_partial = not function.is_model and any(isinstance(c, commands.Unmodelled) for c in function.code)
        if is_partial or not function.code:
            summary.writes.add(Touch(EVERYWHERE))
            summary.results.add(ANYWHERE)
        if not function.code:
            summary.may_fault, summary.may_exit = True, bool(function.annotations)
            return
        self._trace_pointers(function)
        frame = 0 if self._points_to is None else self._points_to.frame(function)
        is_head, usual = Flow(function).is_head, _reached_if_allocations_succeed(function)
        for index, command in enumerate(function.code):
            effect = self._effect(function, command)
            summary.reads |= _visible(effect.reads, frame)
            summary.writes |= _visible(effect.writes, frame)
            summary.may_fault |= effect.may_fault
            if index in usual:
                summary.may_exit |= effect.may_exit
                # Recursion that never ends overflows the stack, and a model's loops end.
                summary.may_loop |= effect.may_loop or (is_head[index] and not function.is_model)
            if isinstance(command, Return) and command.value is not None:
                origins = self._origins_of(function, command.value)
                summary.results |= {_FRESH if isinstance(origin, Command) else origin for origin in origins}

    def _trace_pointers(self, function: Function) -> None:
        origins = self._origins.setdefault(function, {})
        for number, parameter in enumerate(function.parameters):
            origins.setdefault(parameter, set()).add(number)
        setting = [(c.target, c) for c in function.code if c.target and c.target.type.kind == POINTER]
        has_grown = True
        while has_grown:
            has_grown = False
            for target, command in setting:
                known, new = origins.setdefault(target, set()), self._origins_of_result(function, command)
                has_grown |= not new <= known
                known |= new

    def _origins_of_result(self, function: Function, command: Command) -> set[Origin]:
        if isinstance(command, Assign):
            return self._origins_of(function, command.value)
        if isinstance(command, Allocate) or (
            isinstance(command, Intrinsic) and command.operation in _ALLOCATING
        ):
            return {command}
        if isinstance(command, Intrinsic) and command.operation == "replace":
            return self._origins_of(function, command.arguments[0])
        if not isinstance(command, Call):
            return {ANYWHERE}
        results = [origin for callee in self._callees(command) for origin in self._summaries[callee].results]
        return {each for origin in results for each in self._passed(function, command, origin)}

    def _origins_of(self, function: Function, value: Expression) -> set[Origin]:
        value = root_of(value)
        if isinstance(value, Constant | FunctionAddress):
            return set()
        if isinstance(value, Global):
            return {value}
        if isinstance(value, Register) and value.type.kind == POINTER:
            return self._origins[function].get(value, set())
        return {ANYWHERE}

    def _passed(self, function: Function, call: Call, origin: Origin) -> set[Origin]:
        """A callee's origin in the caller's terms."""
        if isinstance(origin, int):
            return (
                self._origins_of(function, call.arguments[origin]) if origin < len(call.arguments) else set()
            )
        return {call if origin == _FRESH else origin}

    # Commands

    def _effect(self, function: Function, command: Command) -> Effect:
        effect = Effect()
        if isinstance(command, Call):
            self._add_call(function, command, effect)
        elif isinstance(command, commands.Stop):
            effect.may_exit = command.how != "assume" or not function.is_model
        elif isinstance(command, commands.Mark):
            effect.may_loop = command.is_loop and not function.is_model
            effect.may_fault = bool(command.annotations)
            effect.reads = {Touch(EVERYWHERE)} if command.annotations else set()
        elif isinstance(command, Access):
            touches = self._touches(function, command.address, _part(command), False)
            (effect.writes if isinstance(command, commands.Store) else effect.reads).update(touches)
            effect.may_fault = not _is_safe(command)
        elif isinstance(command, commands.Free | Bulk | Intrinsic):
            self._add_ranges(function, command, effect)
        else:
            is_heap = isinstance(command, Allocate) and command.storage == commands.HEAP  # It may leak.
            effect.may_fault = is_heap or isinstance(command, commands.Fail | commands.Unmodelled)
        effect.reads = {
            t for t in effect.reads if not (isinstance(t.origin, Global) and t.origin.is_constant)
        }
        return effect

    def _touches(self, function: Function, address: Expression, part: Part | None, frees: bool) -> set[Touch]:
        blocks = -1 if self._points_to is None else self._points_to.of(address)
        return {Touch(origin, part, frees, blocks) for origin in self._origins_of(function, address)}

    def _add_ranges(self, function: Function, command: Command, effect: Effect) -> None:
        operation = command.operation if isinstance(command, Bulk | Intrinsic) else "free"
        effect.may_fault = True
        for number, argument in enumerate(command.reads()):
            if argument.type.kind == POINTER:
                is_read = operation in _QUERIES or (isinstance(command, Bulk) and number > 0)
                touches = self._touches(function, argument, None, operation == "free")
                (effect.reads if is_read else effect.writes).update(touches)
        if operation == "shuffle" or operation.startswith("format_"):  # These follow pointers in memory.
            effect.writes.add(Touch(ANYWHERE))

    def _add_call(self, function: Function, call: Call, effect: Effect) -> None:
        summary = Effect()
        for callee in self._callees(call):
            summary.add(self._summaries[callee])
        if not isinstance(call.callee, FunctionAddress):
            summary.may_fault = True
        effect.may_fault, effect.may_exit, effect.may_loop = (
            summary.may_fault,
            summary.may_exit,
            summary.may_loop,
        )
        for own, theirs in ((effect.reads, summary.reads), (effect.writes, summary.writes)):
            for touch in theirs:
                own.update(Touch(origin, *touch[1:]) for origin in self._passed(function, call, touch.origin))


def _visible(touches: Iterable[Touch], frame: int) -> set[Touch]:
    outer = (touch for touch in touches if not isinstance(touch.origin, Command) and touch.blocks & ~frame)
    return {touch._replace(blocks=touch.blocks & ~frame) if frame else touch for touch in outer}


def root_of(address: Expression) -> Expression:
    """The pointer from which the address is derived."""
    while address.type.kind == POINTER and isinstance(address, Binary | Cast):
        inner = address.operands()[0]
        if inner.type.kind != POINTER:
            break
        address = inner
    return address


def _variable(address: Expression) -> Global | Register | None:
    if isinstance(address, Global) or (isinstance(address, Register) and address.in_memory):
        return address
    return None


def _part(access: Access) -> Part | None:
    is_member = access.owner is not None and access.owner.kind in (STRUCT, UNION)
    whole = access.owner if is_member else _variable(access.address)
    return None if whole is None else Part(whole, access.offset, access.offset + access.type.size)


def _is_safe(access: Access) -> bool:
    variable = _variable(access.address)
    if variable is None or (isinstance(variable, Global) and variable.is_constant and access.target is None):
        return False
    return 0 <= access.offset <= (variable.type.target or access.type).size - access.type.size


def _handed_on(command: Command) -> Iterator[Expression]:
    """The addresses that the command stores, returns or passes."""
    if isinstance(command, commands.Release | Bulk | Branch):
        return
    parts = expressions_of(command)
    if isinstance(command, Access):
        parts.remove(root_of(command.address))
    elif isinstance(command, Call):
        parts.remove(command.callee)
    for part in parts:
        if isinstance(part, Global | FunctionAddress) or (isinstance(part, Register) and part.in_memory):
            yield part


def _reached_if_allocations_succeed(function: Function) -> set[int]:
    """An `abort` after a failed `malloc` hides no fault, since in another run that `malloc` succeeds."""
    reached: set[int] = set()
    is_join, waiting = Flow(function).is_join, [(0, frozenset[Expression]())]
    while waiting:
        index, allocated = waiting.pop()
        if index in reached:
            continue
        reached.add(index)
        command, allocated = function.code[index], frozenset() if is_join[index] else allocated
        successors = command.successors()
        if isinstance(command, Branch) and isinstance(test := command.condition, Binary):
            is_null = isinstance(test.right, Constant) and test.right.value == 0
            if is_null and test.left in allocated and test.operator in ("==", "!="):
                successors = [command.next if test.operator == "!=" else command.otherwise]
        elif command.target is not None:
            size = command.size if isinstance(command, Allocate) else None
            is_new = isinstance(size, Constant) and 0 < size.value <= commands.LONGEST_INPUT
            is_copy = isinstance(command, Assign) and command.value in allocated
            allocated = allocated | {command.target} if is_new or is_copy else allocated - {command.target}
        waiting += [(successor, allocated) for successor in successors]
    return reached
