"""Decides whether a client's fault is the library's for certain, or may be misuse."""

from __future__ import annotations

from heapwright.clients.library import Library
from heapwright.clients.ownership import reach
from heapwright.clients.roles import Begun, Buffer, Content, Held, Number, Operation, Record, Text
from heapwright.clients.stage import Stage
from heapwright.clients.worlds import Mishap, Step, Variable, World
from heapwright.forms.commands import Bulk, Call, Intrinsic
from heapwright.forms.types import POINTER
from heapwright.semantics.access import Fault
from heapwright.semantics.memory import State


def is_certain(library: Library, stage: Stage, world: World, mishap: Mishap) -> bool:
    """A leak is; so is a fault after a failed allocation, in what a string holds, or of no input at all."""
    fault, pairs = mishap.fault, zip(world.history(), world.steps, strict=False)
    if fault.id != "assertion" and _has_no_input(library, world.steps[-1].operation):
        return True
    if any(_takes_liberty(library, before, step) for before, step in pairs):
        return False
    if any(step.failing >= 0 and _may_report_otherwise(step) for step in world.steps[:-1]):
        return False
    if _overruns_output(library, world, fault) or _resumes_with_less(library, world, fault):
        return False
    if fault.id != "leak" and _uses_unbuilt_globals(library, stage, world):
        return False
    if fault.id == "leak" and _begins_again(library, stage, world):
        return False
    # An assertion may be there to refuse an object that an earlier call has reported as unbuilt.
    has_failure = any(step.failing >= 0 for step in world.steps[-1 if fault.id == "assertion" else 0 :])
    return fault.id == "leak" or has_failure or _is_in_content(library, stage, world, mishap)


def _has_no_input(library: Library, operation: Operation) -> bool:
    """Whether it takes no argument and uses no variable, so that there is only one way to call it."""
    variables = library.interface.mentioned.get(operation.name, ())
    return not operation.all_roles() and all(each.is_constant for each in variables)


def _overruns_output(library: Library, world: World, fault: Fault) -> bool:
    """Whether it is outside a block of the client's whose size nothing states."""
    block, step = world.state.blocks.get(fault.block), world.steps[-1]
    is_unsized = any(
        isinstance(role, Text | Buffer) and role.is_written and not role.extent for role in step.arguments
    )
    return (
        is_unsized
        and "writes outside" in fault.message
        and block is not None
        and library.is_clients(block.origin)
    )


def _resumes_with_less(library: Library, world: World, fault: Fault) -> bool:
    """Whether it is outside an output that is smaller than an earlier one, which an object may recall."""
    block, (*earlier, step) = world.state.blocks.get(fault.block), world.steps
    if block is None or not library.is_clients(block.origin) or not step.operation.held():
        return False
    return any(
        isinstance(old, bytes) and isinstance(new, bytes) and len(new) < len(old)
        for each in earlier
        for role, new in step.arguments.items()
        if isinstance(role, Buffer) and role.is_written
        for old in [each.arguments.get(role)]
    )


def _begins_again(library: Library, stage: Stage, world: World) -> bool:
    """Whether the last call has dropped all that its globals owned, as one that begins them does."""
    assert world.before is not None
    owned = _owned_by_globals(library, stage, world.steps[-1].operation, world.before.state)
    return bool(owned) and owned.issubset(world.lost)


def _uses_unbuilt_globals(library: Library, stage: Stage, world: World) -> bool:
    """Whether another function is called after one that has failed to begin its globals, and has a result."""
    return any(
        step.failing >= 0
        and step.operation is not world.steps[-1].operation
        and step.operation.groups
        and step.operation.function.result.size
        and not step.operation.held()
        and not _owned_by_globals(library, stage, step.operation, after.state)
        for step, after in zip(world.steps[:-1], world.history()[1:], strict=False)
    )


def _owned_by_globals(library: Library, stage: Stage, operation: Operation, state: State) -> set[int]:
    changed = library.interface.habits.summary(operation.function).changes
    roots = [variable.index for group in operation.groups for variable in group if variable in changed]
    return reach(state, roots, stage.globals).intersection(state.live_heap())


def _may_report_otherwise(step: Step) -> bool:
    """Whether a call that begins an object has a way to report failure that the client does not read."""
    operation, result = step.operation, step.operation.function.result
    has_status = any(
        isinstance(role, Record) and not role.content.is_aggregate and role.content.kind != POINTER
        for role in operation.roles
    )
    has_message = result.kind == POINTER and operation.result is None
    begins = any(isinstance(role, Begun) for role in operation.roles)
    return begins and (has_status or has_message or result.is_aggregate)


def _takes_liberty(library: Library, before: World, step: Step) -> bool:
    """One that the rules allow, but that few libraries mean to."""
    for role, argument in step.arguments.items() if step.operation.writes else ():
        if isinstance(role, Held) and isinstance(argument, Variable):
            kind = next(each.kind for each in before.holdings if each.variables[0] == argument)
            source = before.steps[argument.step].operation
            is_walked = bool(source.pattern) and source.result is not None and kind.is_lent
            is_placed = any(other.content is not role.content for other in role.containers)
            if (is_walked or role.containers) and kind.is_lent and not is_placed:
                return True  # Nothing says that the node is one that this function is for.
            if kind.owners and not kind.is_lent and _is_misplaced(library, before, step, argument, role):
                return True
    return False


def _is_misplaced(library: Library, before: World, step: Step, iterator: Variable, role: Held) -> bool:
    """Whether it changes a container by an iterator that has not just moved, or may be of another kind."""

    def restructures(operation: Operation) -> bool:
        summary = library.interface.habits.summary(operation.function)
        return summary.allocates or summary.frees

    if role.is_freed or not restructures(step.operation):
        return False
    uses = [each.operation for each in before.steps if iterator in each.arguments.values()]
    kinds = sum(struct is role.content for struct in library.interface.beginners.values())
    return not uses or restructures(uses[-1]) or kinds > 1


def _is_in_content(library: Library, stage: Stage, world: World, mishap: Mishap) -> bool:
    """Whether the call gets through with other bytes in its strings, and had room for what it writes."""
    fault, place, _ = mishap
    step, block = world.steps[-1], world.state.blocks.get(fault.block)
    is_clients = block is not None and library.is_clients(block.origin)
    if fault.id == "assertion" or world.before is None or (is_clients and "writes" in fault.message):
        return False
    has_choices = any(
        isinstance(role, Number) and not _is_extent(step.operation, role) for role in step.arguments
    )
    if not is_clients and (None in step.arguments.values() or (step.operation.held() and has_choices)):
        return False
    for role, content in step.arguments.items():
        if isinstance(role, Text) and not _may_walk(library, step.operation):
            continue  # It may be meant as a buffer of a fixed size.
        if isinstance(role, Text | Buffer | Content) and isinstance(content, bytes):
            others = [byte * len(content) for byte in (b"a", b"1", b" ")]
            others += [b"a", b"1"] if not isinstance(role, Buffer) and not has_choices else []
            for other in [each for each in others if each != content]:
                again = stage.attempt(world.before, Step(step.operation, step.arguments | {role: other}))
                if again.replay and again.world and all(each.key != mishap.key for each in again.mishaps):
                    has_passed = any(command.position == place for command in again.replay.reached)
                    is_elsewhere = all(each.place != place for each in again.mishaps)
                    if (has_passed and is_elsewhere) or (
                        again.onward and (is_clients or not step.operation.held())
                    ):
                        return True
    return False


def _may_walk(library: Library, operation: Operation) -> bool:
    """Whether its code has a loop or a call."""
    return any(
        isinstance(command, Call | Bulk | Intrinsic)
        or any(successor <= index for successor in command.successors())
        for function in library.functions_of(operation)
        for index, command in enumerate(function.code)
    )


def _is_extent(operation: Operation, number: Number) -> bool:
    extents = (role.extent for role in operation.all_roles() if isinstance(role, Buffer | Text))
    return any(extent is not None and number.origin in extent.numbers for extent in extents)
