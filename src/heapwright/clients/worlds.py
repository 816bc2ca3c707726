"""A client with fixed arguments: its calls so far, the state that they have left, and what it holds there."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from heapwright.budget import Budget
from heapwright.clients.callbacks import CLIENT
from heapwright.clients.calls import HAND_BACK, CallBuilder, Output
from heapwright.clients.library import Library
from heapwright.clients.ownership import Bundle, Kind, Outcome, Passed, reach, settle
from heapwright.clients.roles import (
    Begun,
    Buffer,
    Callback,
    End,
    Held,
    Memory,
    Operation,
    Record,
    Role,
    Text,
    Texts,
)
from heapwright.clients.usage import Extent, Origin
from heapwright.engines.bounded.clients import CallReplay
from heapwright.forms.commands import HEAP, Bulk, Call, Load, Release, Return, Stop, Store
from heapwright.forms.expressions import Binary, Constant, Expression, FunctionAddress, Register
from heapwright.forms.flow import Flow
from heapwright.forms.logic import Term
from heapwright.forms.program import Function, Program
from heapwright.forms.types import BYTE, INT, NOTHING, Type
from heapwright.frontends.builder import Builder
from heapwright.result import Position
from heapwright.semantics.access import Fault
from heapwright.semantics.memory import Pointer, State, key_of
from heapwright.semantics.strings import CHAR
from heapwright.semantics.witness import Witness

_LARGEST_BUFFER = 4096


@dataclass(frozen=True, slots=True, order=True)
class Variable:
    """One of the outputs of one step."""

    step: int
    output: int


#: An object is a `Variable`, memory is bytes or a list of them, NULL is None, and any other pointer is True.
Argument = Variable | bytes | tuple[bytes, ...] | int | None


class Step(NamedTuple):
    operation: Operation
    arguments: dict[Role, Argument]
    failing: int = -1  #: the number of the allocation that fails, among those of this call

    # What came of it
    outputs: tuple[Output, ...] = ()
    stale: tuple[Variable, ...] = ()  #: before the call
    dropped: tuple[Variable, ...] = ()  #: after it
    inputs: tuple[int, ...] = ()
    failures: tuple[int, ...] = ()
    dangling: int = -1  #: the output that points to a block that has ended


class Holding(NamedTuple):
    kind: Kind
    variables: tuple[Variable | None, ...]


class World:
    def __init__(self, state: State, equates: bool) -> None:
        self.state = state
        self.equates = equates  #: whether callbacks test for equality, or order
        self.steps: tuple[Step, ...] = ()
        self.values: dict[Variable, Pointer] = {}
        self.holdings: list[Holding] = []
        self.before: World | None = None
        self.dangles = False

    def bundle(self, holding: Holding) -> Bundle:
        values = tuple(None if each is None else self.values[each] for each in holding.variables)
        return Bundle(holding.kind, values)

    def history(self) -> list[World]:
        """From the first on."""
        worlds = [self]
        while (earlier := worlds[-1].before) is not None:
            worlds.append(earlier)
        return worlds[::-1]

    def witness(self) -> Witness:
        inputs = tuple(number for step in self.steps for number in step.inputs)
        return Witness(inputs, tuple(number for step in self.steps for number in step.failures))


class Attempt(NamedTuple):
    """`world` ends with the call. Without a `fault`, it is None if no client may go on from there."""

    world: World | None
    replay: CallReplay | None = None
    fault: Fault | None = None
    place: Position = CLIENT
    outcome: Outcome | None = None


class ScriptedCall(CallBuilder):
    def __init__(
        self,
        builder: Builder,
        library: Library,
        step: Step,
        variables: dict[Variable, Register],
        requires: list[Term],
    ) -> None:
        super().__init__(builder, step.operation, library.size_type, library.interface.objects)
        self._arguments, self._variables = step.arguments, variables
        self.call(requires)
        self.collect()

    def value_of(self, role: Role) -> Expression:
        argument = self._arguments[role]
        if isinstance(argument, Variable):
            return self._variables[argument]
        if argument is None or not isinstance(role, Memory | Callback | End):
            return Constant(argument if isinstance(argument, int) else 0, role.type)
        if isinstance(role, Callback):
            return role.address
        if isinstance(role, End):
            start = self.operation.roles[role.start]
            content = self._arguments[start]
            size = Constant(len(content) if isinstance(content, bytes) else 0, self.size_type)
            return Binary("+", self.argument(start), size, role.type)
        if isinstance(argument, tuple):
            texts = [self._block(role, text + b"\0") for text in argument]
            array = self._block(role, bytes(role.type.size * (len(texts) + 1)))
            for index, text in enumerate(texts):
                self.builder.emit(Store(array, index * role.type.size, role.type, text), CLIENT)
            return array
        if isinstance(argument, bytes):
            return self._block(role, argument + b"\0" * isinstance(role, Text))
        assert isinstance(role, Record | Begun)
        record = self.builder.function.register("argument", role.type)
        for _, inner in role.fields if isinstance(role, Record) else []:
            self.argument(inner)
        self.allocate(role, record, Constant(role.content.size, self.size_type), HEAP)
        if isinstance(role, Record):
            self.fill(role, record)
        return record

    def _block(self, role: Memory, content: bytes) -> Register:
        block, size = (
            self.builder.function.register("argument", role.type),
            Constant(len(content), self.size_type),
        )
        self.allocate(role, block, size, HEAP)
        filler = max(set(content), key=content.count, default=0)
        self.builder.emit(Bulk("fill", [block, Constant(filler, INT), size]), CLIENT)
        for offset, byte in enumerate(content):
            if byte != filler:
                self.builder.emit(Store(block, offset, CHAR, Constant(CHAR.wrap(byte), CHAR)), CLIENT)
        return block


def script(library: Library, steps: tuple[Step, ...]) -> Program:
    """The whole client as a `main`, which holds just what the client held after each step."""
    main = Function("<client>", CLIENT, INT)
    builder, variables = Builder(main), dict[Variable, Register]()
    for number, step in enumerate(steps):
        builder.emit(Release([variables[each] for each in step.stale]), CLIENT)
        outputs = ScriptedCall(builder, library, step, variables, []).outputs
        variables |= {Variable(number, index): output.register for index, output in enumerate(outputs)}
        if step.dangling >= 0:
            builder.emit(Load(builder.temporary(BYTE), outputs[step.dangling].register, 0, BYTE), CLIENT)
        builder.emit(Release([variables[each] for each in step.dropped]), CLIENT)
    builder.end(Stop("exit"), CLIENT)
    builder.finish()
    return library.program_with([main], main.name)


class Stage:
    """Makes one world out of another."""

    def __init__(self, library: Library, budget: Budget) -> None:
        self._library, self.budget = library, budget
        self._program = library.program_with([], "")
        self._client = set(library.callbacks.functions.values())
        self._flows: dict[Function, Flow] = {}
        self.globals = len(self._program.globals)

    def _replay(self) -> CallReplay:
        return CallReplay(self._program, self.budget, self._client, self._flows)

    def first(self, equates: bool) -> World | None:
        """None if the initialiser cannot be followed."""
        replay = self._replay()
        state = replay.boot(self._library.idle)
        del state.frames[0]
        replay.perform(state, self._library.idle, [])
        return None if replay.outputs is None else World(state, equates)

    def number_at(self, world: World, step: Step, origin: Origin) -> int:
        """The value of a parameter, or of a field that one leads to."""
        operation = step.operation
        if number := operation.numbers().get(origin):
            value: object = step.arguments[number]
            return value if isinstance(value, int) else 0
        assert isinstance(origin.root, int)
        argument = step.arguments[operation.roles[origin.root]]
        value = world.values.get(argument) if isinstance(argument, Variable) else None
        for field in operation.fields_to(origin) or []:
            value = read(world.state, value, field.offset, field.type)
        return value if isinstance(value, int) else 0

    def _size(self, world: World, step: Step, extent: Extent) -> int:
        total = int(extent.is_product)
        for count in (max(self.number_at(world, step, origin), 0) for origin in extent.numbers):
            total = total * count if extent.is_product else total + count
        return total * extent.scale

    def _fitted(self, world: World, step: Step) -> Step | None:
        """Each buffer gets the size that the other arguments ask for."""
        arguments = step.arguments.copy()
        for role, value in step.arguments.items():
            if isinstance(role, Texts) and role.count is not None and isinstance(value, tuple):
                count = max(self.number_at(world, step, role.count), 0)
                arguments[role] = (value + (b"a",) * min(count, 64))[:count]
                if count > 64:
                    return None
            elif isinstance(value, bytes) and isinstance(role, Buffer | Text):
                size = self._size(world, step, role.extent) if role.extent else len(value)
                if size > _LARGEST_BUFFER or (
                    isinstance(role, Text) and role.is_written and role.extent and not size
                ):
                    return None
                arguments[role] = _resized(role, value, size)
        return Step(step.operation, arguments, step.failing)

    def attempt(self, world: World, planned: Step) -> Attempt:
        step, passed = self._fitted(world, planned), self._passed(world, planned)
        if step is None or passed is None:
            return Attempt(None)
        after = World(world.state.copy(), world.equates)
        after.before, after.values = world, world.values.copy()
        touched = {each for holding in passed.values() for each in _places(holding)}
        touched.update(step.operation.groups)
        stale: list[Variable] = []
        for holding in world.holdings:
            if holding not in passed.values():
                is_stale = step.operation.restructures and not touched.isdisjoint(_places(holding)[1:])
                after.holdings += [holding] * (not is_stale and _places(holding)[0] not in touched)
                if is_stale and holding.kind.is_lent:
                    stale += filter(None, holding.variables[:1])
        for variable in stale:
            del after.values[variable]
        replay, outputs = self._perform(after, step)
        step = step._replace(
            outputs=outputs, stale=tuple(stale), inputs=tuple(replay.inputs), failures=tuple(replay.failures)
        )
        after.steps = (*world.steps, step)
        if replay.outputs is None:
            return Attempt(after if replay.fault else None, replay, replay.fault, replay.place)
        bundles = [Passed(role, world.bundle(holding)) for role, holding in passed.items()]
        return self._conclude(after, replay, bundles)

    def _passed(self, world: World, step: Step) -> dict[Held, Holding] | None:
        """None if the client no longer holds one of the objects, or not as the call needs it."""
        holdings = {(each.variables[0], each.kind.content): each for each in world.holdings}
        passed = {}
        for role in step.operation.held():
            argument = step.arguments[role]
            holding = holdings.get((argument, role.content)) if isinstance(argument, Variable) else None
            if holding is not None and holding.kind.suits(role):
                passed[role] = holding
            elif argument is not None:
                return None
        for role, holding in passed.items():
            is_reference = holding.kind.owners and not holding.kind.is_lent and role.content.reaches_itself()
            if is_reference and step.operation.writes and not role.is_freed:
                return None  # What it points to is another object's.
            for other, its in passed.items():
                is_bound = other in role.containers and other.content in holding.kind.owners
                is_inside = its.variables[0] in holding.variables[1:]
                is_shared = not set(filter(None, its.variables)).isdisjoint(holding.variables)
                is_twin = other in role.twins and (its is holding or not (role.is_linked or other.is_linked))
                is_related = other is role or other in role.containers or role in other.containers or is_twin
                if (is_bound and not is_inside) or (is_shared and not is_related):
                    return None
        return passed

    def _perform(self, world: World, step: Step) -> tuple[CallReplay, tuple[Output, ...]]:
        driver = Function("<call>", CLIENT, NOTHING)
        used = dict.fromkeys(each for each in step.arguments.values() if isinstance(each, Variable))
        builder, pointer = Builder(driver), self._library.pointer_type
        outputs = ScriptedCall(
            builder,
            self._library,
            step,
            {each: driver.register("", pointer) for each in used},
            step.operation.requires,
        ).outputs
        builder.emit(
            Call(None, FunctionAddress(HAND_BACK, NOTHING), [each.register for each in outputs]), CLIENT
        )
        builder.end(Return(None), CLIENT)
        builder.finish()
        replay = self._replay()
        replay.failing, replay.equates = step.failing, world.equates
        self.budget.spend(100 + 4 * len(driver.code))
        replay.perform(world.state, driver, [world.values[each] for each in used])
        return replay, tuple(outputs)

    def _conclude(self, world: World, replay: CallReplay, passed: list[Passed]) -> Attempt:
        state, (*earlier, step), values = world.state, world.steps, replay.outputs or []
        operation, has_failed = step.operation, any(step.failures)
        made = {
            Variable(len(earlier), n): value for n, value in enumerate(values) if isinstance(value, Pointer)
        }
        world.values |= made
        is_built = self._is_built(state, step, values)
        for variable, value in made.items():
            output = step.outputs[variable.output]
            is_returned = output.role is None or (output.is_returned and is_built and not has_failed)
            if is_returned and not state.blocks[value.block].alive:
                world.steps = (*earlier, step._replace(dangling=variable.output))
                fault = Fault("invalid-deref", "dangling result", value.block)
                return Attempt(world, replay, fault, operation.function.position)
        state.held = tuple(world.values.values())
        lost = (
            []
            if state.hides_pointer or not self._library.program.checks.leaks
            else state.garbage(self.globals)
        )
        if lost:
            origin = state.blocks[lost[0]].origin
            is_clients = replay.handed.intersection(lost) or self._library.is_clients(origin)
            place = CLIENT if origin is None else origin.position
            return (
                Attempt(None, replay)
                if is_clients
                else Attempt(world, replay, Fault("leak", "", lost[0]), place)
            )
        new = [
            (o.content, v)
            for o, v in zip(step.outputs, values, strict=True)
            if o.content and (is_built or o.role is None)
        ]
        outcome = settle(state, self.globals, operation.groups, passed, new)
        if outcome.is_entangled:
            return Attempt(None, replay, outcome=outcome)
        dropped = self._hold(world, outcome, made, passed)
        world.steps, world.dangles = (*earlier, step._replace(dropped=dropped)), outcome.dangles
        return Attempt(world, replay, outcome=outcome)

    def _is_built(self, state: State, step: Step, values: list[object]) -> bool:
        """Also learns what the operation returns when it builds an object, and when it does not."""
        operation, result = step.operation, values[0]
        places = [v for o, v in zip(step.outputs, values, strict=True) if o.content and o.role is not None]
        if not places or not isinstance(result, int) or operation.function.result.size == 0:
            return True
        blocks = [state.blocks[value.block] for value in places if isinstance(value, Pointer)]
        is_set = any(block.alive and (block.cells or block.fill == 0) for block in blocks)
        if is_set and not any(step.failures):
            operation.successes.add(result)
        elif not any(step.failures):
            operation.failures.add(result)
        return not operation.has_failed(result, any(step.failures) or not is_set)

    def _hold(
        self, world: World, outcome: Outcome, made: dict[Variable, Pointer], passed: list[Passed]
    ) -> tuple[Variable, ...]:
        """Gives the variables that the client stops using."""
        names = {id(value): variable for variable, value in reversed(world.values.items())}
        for kind, values in outcome.bundles:
            if values[0] is not None:
                variables = tuple(None if value is None else names[id(value)] for value in values)
                world.holdings.append(Holding(kind, variables))
        used = {variable for holding in world.holdings for variable in holding.variables}
        roots = [value.block for bundle in outcome.bundles for value in bundle.values if value]
        roots += [variable.index for group in world.steps[-1].operation.groups for variable in group]
        inside = reach(world.state, roots, self.globals)
        suspects = [*made, *(names[id(value)] for _, bundle in passed for value in bundle.values if value)]
        dropped = []
        for variable in dict.fromkeys(suspects):
            block, role = (
                world.values[variable].block,
                world.steps[variable.step].outputs[variable.output].role,
            )
            is_own = isinstance(role, Memory) and not role.is_given_up
            if variable not in used and (
                (block in inside and not is_own) or not world.state.blocks[block].alive
            ):
                dropped.append(variable)
                del world.values[variable]
        return tuple(dropped)


def _resized(role: Buffer | Text, content: bytes, size: int) -> bytes:
    """A string is given its last zero later."""
    if isinstance(role, Text):
        is_room = role.is_written and role.extent is not None
        return content.ljust(size - 1, b"\0")[: size - 1] if is_room else content.ljust(size, b"a")
    element, size = (role.type.target or NOTHING).size or 1, role.size or size
    return content.ljust(size, b"a" if element == 1 else b"\0")[
        : size if role.extent else size - size % element
    ]


def _places(holding: Holding) -> list[object]:
    """Its head, and then each owner."""
    contents = (holding.kind.content, *holding.kind.owners)
    return [variable or content for variable, content in zip(holding.variables, contents, strict=True)]


def read(state: State, pointer: object, offset: int, type: Type) -> object:
    """What is known to be there without a conversion, or None."""
    if not isinstance(pointer, Pointer):
        return None
    block = state.blocks[pointer.block]
    return block.cells.get(key_of(pointer.offset + offset, type), 0 if block.fill == 0 else None)


def renumbered(step: Step, numbers: dict[int, int]) -> Step | None:
    """For a client in which the earlier steps have these new numbers. None if one that it needs is gone."""
    arguments = step.arguments.copy()
    for role, argument in arguments.items():
        if isinstance(argument, Variable):
            if argument.step not in numbers:
                return None
            arguments[role] = Variable(numbers[argument.step], argument.output)
    return Step(step.operation, arguments, step.failing)
