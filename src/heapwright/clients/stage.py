"""Makes one world out of another, by a call."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.clients.callbacks import CLIENT
from heapwright.clients.calls import Output
from heapwright.clients.library import Library
from heapwright.clients.ownership import Outcome, Passed, kind_of_result, reach, settle
from heapwright.clients.roles import (
    Begun,
    Buffer,
    Held,
    Memory,
    Number,
    Operation,
    Text,
    Texts,
)
from heapwright.clients.scripts import Template, text_of
from heapwright.clients.usage import Extent, Origin
from heapwright.clients.worlds import Attempt, Holding, Mishap, Source, Step, Variable, World, read
from heapwright.engines.bounded.clients import CallReplay
from heapwright.engines.bounded.frontier import Frontier
from heapwright.engines.bounded.unknowns import LONGEST_TEXT, Domains
from heapwright.engines.sl.garbage import targets
from heapwright.forms.commands import LONGEST_INPUT
from heapwright.forms.flow import Flow
from heapwright.forms.program import Function
from heapwright.forms.types import INTEGER, NOTHING
from heapwright.semantics.access import Fault
from heapwright.semantics.memory import Pointer, State
from heapwright.semantics.supply import Reading

#: In steps; and for each byte of its inputs so many more.
_LONGEST_CALL, _STEPS_FOR_BYTE = 30_000, 150
_SLOW_CALL = 300_000
_LOST = "a block is lost"
_MOST_LEAKS = 4  #: of one call


class Stage:
    def __init__(self, library: Library, budget: Budget) -> None:
        self._library, self.budget = library, budget
        self._program = library.program_with([], "")
        self._client = set(library.callbacks.functions.values())
        self._flows: dict[Function, Flow] = {}
        self._patience: dict[
            Operation, int
        ] = {}  # the steps of a call, once a constructor has shown its pace
        self._templates: dict[object, Template] = {}
        self.globals = len(self._program.globals)
        self.domains = Domains(library.program)
        self._unheeded = Frontier(self.domains)

    def _replay(self, frontier: Frontier, origin: object) -> CallReplay:
        return CallReplay(self._program, self.budget, frontier, origin, self._client, self._flows)

    def first(self, equates: bool) -> World | None:
        """None if the initialiser cannot be followed."""
        replay = self._replay(self._unheeded, None)
        state = replay.boot(self._library.idle)
        del state.frames[0]
        replay.perform(state, self._library.idle, [], 10 * _LONGEST_CALL)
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
                if size > LONGEST_TEXT or (
                    isinstance(role, Text) and role.is_written and role.extent and not size
                ):
                    return None
                arguments[role] = _resized(role, value, size)
        return Step(step.operation, arguments, step.failing)

    def attempt(self, world: World, planned: Step, frontier: Frontier | None = None) -> Attempt:
        """The `frontier` is told how to change the inputs, with the world and the step as the origin."""
        step, passed = self._fitted(world, planned), self._passed(world, planned)
        if step is None or passed is None:
            return Attempt(None)
        after = World(world.state.copy(), world.equates)
        after.before, after.values = world, world.values.copy()
        after.files, after.has_buffers = world.files.copy(), has_buffers(world, step)
        after.operations = world.operations | {step.operation}
        after.failures = world.failures | {step.operation} if step.failing >= 0 else world.failures
        touched = {each for holding in passed.values() for each in _places(holding)}
        touched.update(step.operation.groups)
        stale: list[Variable] = []
        for holding in world.holdings:
            if holding not in passed.values():
                is_stale = step.operation.restructures and not touched.isdisjoint(_places(holding)[1:])
                after.holdings += [holding] * (not is_stale and _places(holding)[0] not in touched)
                if is_stale and holding.kind.is_lent:
                    stale += filter(None, holding.variables[:1])
        for variable in (stale := list(dict.fromkeys(stale))):
            del after.values[variable]
        replay = self._replay(frontier or self._unheeded, (world, step))
        outputs = self._perform(replay, after, step, len(world.steps))
        inputs, failures = tuple(replay.inputs), tuple(replay.failures)
        step = Step(*step[:3], outputs, tuple(stale), (), inputs, failures, replay.failed)
        after.steps = (*world.steps, step)
        mishaps = [Mishap(fault, place) for place, fault in replay.null_ranges.items()]
        after.births, after.lapses = replay.births, world.lapses.union(each.fault.message for each in mishaps)
        if replay.outputs is None:
            if replay.fault:
                block = after.state.blocks.get(replay.fault.block)
                mishaps.append(Mishap(replay.fault, replay.place, block and block.alive))
            return Attempt(after if mishaps else None, replay, tuple(mishaps), True)
        bundles = [Passed(role, world.bundle(holding)) for role, holding in passed.items()]
        return self._conclude(after, replay, bundles, mishaps)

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
                is_related &= other is role or not role.is_linked or role.is_member
                if (is_bound and not is_inside) or (is_shared and not is_related):
                    return None
        return passed

    def _template(self, step: Step, used: list[Variable]) -> Template:
        key: tuple[object, ...] = (step.operation, *step.operation.requires)
        for value in map(step.arguments.__getitem__, step.operation.all_roles()):
            form = used.index(value) if isinstance(value, Variable) else None if value is None else -1
            key += (len(value) if isinstance(value, tuple) else form,)
        return self._templates.get(key) or self._templates.setdefault(
            key, Template(self._library, step, used)
        )

    def _perform(self, replay: CallReplay, world: World, step: Step, number: int) -> tuple[Output, ...]:
        objects = map(step.arguments.__getitem__, step.operation.held())
        used = list(dict.fromkeys(each for each in objects if isinstance(each, Variable)))
        template, size = self._template(step, used), 0
        registers: list[object] = [world.values[each] for each in used]
        registers += [None] * (len(template.driver.registers) - len(used))
        for register, role, element in template.inputs:
            source, value = Source(number, role, element), step.arguments[role]
            if isinstance(role, Memory):
                replay.contents.append(
                    replay.text_cells(source, text_of(value, element), not isinstance(role, Buffer))
                )
                registers[register.index] = len(replay.contents[-1])
                size += len(replay.contents[-1])
            elif isinstance(role, Number) and isinstance(value, int) and role.type.kind == INTEGER:
                high = min(role.high, LONGEST_TEXT) if role.high == LONGEST_INPUT else role.high
                registers[register.index] = replay.number_input(source, value, role.low, high)
            else:
                registers[register.index] = value
        if (content := step.operation.content) is not None:
            replay.content = Reading(Source(number, content), text_of(step.arguments[content], -1))
            size += len(replay.content.text)
        replay.failing, replay.equates, replay.files = step.failing, world.equates, world.files
        self.budget.spend(300 + size + 4 * len(world.state.blocks))
        steps = self._patience.get(step.operation, _LONGEST_CALL) + _STEPS_FOR_BYTE * size
        replay.perform(world.state, template.driver, registers, steps)
        if (
            replay.outputs is not None
            and not replay.failed
            and any(isinstance(each, Pointer) for each in replay.outputs[:1])
        ):
            self._patience.setdefault(step.operation, _LONGEST_CALL)
        elif replay.steps == steps and step.operation not in self._patience and step.operation.result:
            self._patience[step.operation] = _SLOW_CALL  # It may fill a table, whatever its arguments.
        return tuple(template.outputs)

    def _conclude(
        self, world: World, replay: CallReplay, passed: list[Passed], mishaps: list[Mishap]
    ) -> Attempt:
        state, (*earlier, step), values = world.state, world.steps, replay.outputs or []
        operation, has_failed = step.operation, bool(step.failed)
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
                return Attempt(world, replay, (*mishaps, Mishap(fault, operation.function.position)), True)
        state.held = tuple(world.values.values())
        lost = (
            []
            if state.hides_pointer or not self._library.program.checks.leaks
            else state.garbage(self.globals)
        )
        origins = [state.blocks[number].origin for number in lost]
        if not replay.handed.isdisjoint(lost) or any(map(self._library.is_clients, origins[:1])):
            return Attempt(None, replay)
        mishaps += self._leaks(world, replay, lost)
        new = [
            (content, v)
            for o, v in zip(step.outputs, values, strict=True)
            if (content := o.content if o.role else kind_of_result(operation, state, v))
            if is_built or o.role is None
        ]
        outcome = settle(state, self.globals, operation.groups, passed, new)
        if outcome.is_entangled:
            return Attempt(world if mishaps else None, replay, tuple(mishaps), True, outcome)
        dropped = self._hold(world, outcome, made, passed)
        world.steps, world.dangles = (*earlier, step._replace(dropped=dropped)), outcome.dangles
        return Attempt(world, replay, tuple(mishaps), False, outcome)

    def _leaks(self, world: World, replay: CallReplay, lost: list[int]) -> list[Mishap]:
        """One for each block that no other lost one leads to. All are ended, so that the client can go on."""
        state, found = world.state, dict[object, Mishap]()
        inner = {target for number in lost for target in targets(state.blocks[number]) if target != number}
        for number in [each for each in lost if each not in inner][:_MOST_LEAKS] or lost[:1]:
            origin = state.blocks[number].origin
            calls = next((each.births[number] for each in world.history() if number in each.births), ())
            cause = (calls[-3:], replay.holders.get(number) or world.steps[-1].operation)
            found[cause] = Mishap(
                Fault("leak", _LOST, number), CLIENT if origin is None else origin.position, cause
            )
        for number in lost:
            state.end(number)
        world.lost, world.lapses = lost, world.lapses | {_LOST} if lost else world.lapses
        world.leaks = len(found)
        return list(found.values())

    def _is_built(self, state: State, step: Step, values: list[object]) -> bool:
        """Also learns what the operation returns when it builds an object, and when it does not."""
        operation, result = step.operation, values[0]
        places = [v for o, v in zip(step.outputs, values, strict=True) if o.content and o.role is not None]
        if not places or not isinstance(result, int) or operation.function.result.size == 0:
            return True
        blocks = [state.blocks[value.block] for value in places if isinstance(value, Pointer)]
        is_set = any(block.alive and (block.cells or block.fill == 0) for block in blocks)
        if not is_set and any(isinstance(role, Begun) for role in operation.roles):
            operation.failures.update([] if step.failed else [result])
            return False
        if is_set and not step.failed:
            operation.successes.add(result)
        elif not step.failed:
            operation.failures.add(result)
        return not operation.has_failed(result, bool(step.failed) or not is_set)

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


def has_buffers(world: World, step: Step) -> bool:
    return world.has_buffers or any(
        isinstance(role, Buffer) and not role.is_written for role in step.arguments
    )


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
