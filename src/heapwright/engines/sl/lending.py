# compiled: sl
"""A frame that is finer than a block: a summarised call is given one field, or is spared one.

In `split(t->right, key, &t->right, hi)` the callee can reach all of `t`, and through `hi` the callers' nodes,
so each level of the recursion would have more cutpoints than the last. But if a parameter is only ever
dereferenced, the callee cannot tell the field from a variable of its own. So it gets a *stand-in*, and what
it leaves there is written to the field when it returns. That is exact as long as the callee cannot reach the
field's block in another way, which `locality.py` sees to.

In `n->left = insert(n->left, key)` nothing reads the field before it is written, so it need not make a
cutpoint. Forgetting a pointer is always sound.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.rows import has_rows
from heapwright.forms.commands import HEAP, STACK, Access, Assign, Call, Command, Load, Mark, Release, Store
from heapwright.forms.expressions import Binary, Constant, Expression, FunctionAddress, Register
from heapwright.forms.flow import registers_in
from heapwright.forms.program import Function, Program
from heapwright.forms.types import POINTER
from heapwright.semantics.arithmetic import identity
from heapwright.semantics.memory import UNWRITTEN, Block, Frame, Pointer, State, cell_key, keys_overlap

# What a function may do with a parameter that points to a pointer. Each includes those before it.
WRITES: Final = 0
READS: Final = 1
ESCAPES: Final = 2


def uses_of_parameters(program: Program) -> dict[str, list[int]]:
    uses = {
        name: [WRITES if function.code and _is_to_pointer(each) else ESCAPES for each in function.parameters]
        for name, function in program.functions.items()
    }
    has_changed = True
    while has_changed:
        has_changed = False
        for name, own in uses.items():
            function = program.functions[name]
            for index, old in enumerate(own):
                own[index] = old if old == ESCAPES else _use(function, function.parameters[index], uses)
                has_changed = has_changed or own[index] != old
    return uses


def _is_to_pointer(parameter: Register) -> bool:
    target = parameter.type.target
    return parameter.type.kind == POINTER and target is not None and target.kind == POINTER


def _use(function: Function, parameter: Register, uses: dict[str, list[int]]) -> int:
    copies, known = 1 << parameter.index, 0
    while copies != known:
        known = copies
        for command in function.code:
            if _is_copy(command) and command.target is not None and registers_in(command.reads()) & copies:
                copies |= 1 << command.target.index
    return max([_use_by(command, copies, parameter.type.size, uses) for command in function.code])


def _is_copy(command: Command) -> bool:
    return isinstance(command, Assign) and isinstance(command.value, Register)


def _use_by(command: Command, copies: int, size: int, uses: dict[str, list[int]]) -> int:
    if _is_copy(command):
        return WRITES
    use, others = WRITES, command.reads()
    if isinstance(command, Access) and _is_among(command.address, copies):
        is_whole = command.offset == 0 and command.type.size == size and not command.type.signed
        use, others = ESCAPES if not is_whole else READS if isinstance(command, Load) else WRITES, others[1:]
    elif isinstance(command, Call) and isinstance(command.callee, FunctionAddress):
        theirs = uses[command.callee.name]
        passed = [index for index, each in enumerate(command.arguments) if _is_among(each, copies)]
        use = max([theirs[index] if index < len(theirs) else ESCAPES for index in passed], default=WRITES)
        others = [each for each in command.arguments if not _is_among(each, copies)]
    return ESCAPES if registers_in([each for each in others if not _is_null_test(each)]) & copies else use


def _is_among(expression: Expression, registers: int) -> bool:
    return isinstance(expression, Register) and bool(registers >> expression.index & 1)


def _is_null_test(test: Expression) -> bool:
    return (
        isinstance(test, Binary)
        and test.operator in ("==", "!=")
        and isinstance(test.left, Register)
        and isinstance(test.right, Constant)
        and test.right.value == 0
    )


def store_after(frame: Frame) -> Store | None:
    """One that follows the frame's call before anything is read, at an address that is known already."""
    code = frame.flow.code
    command, changed = code[frame.index], 0
    for _ in code:
        if isinstance(command, Release):
            changed |= registers_in(list(command.registers))
        changed |= 0 if command.target is None else 1 << command.target.index
        command = code[command.next] if command.next >= 0 else command
        if not isinstance(command, (Assign, Mark, Release)):
            break
    return command if isinstance(command, Store) and not registers_in([command.address]) & changed else None


class Loan:
    """The cell with this `key` of the block `holder`, and the block that stands in for it."""

    def __init__(self, holder: int, key: int, stand_in: int) -> None:
        self.holder = holder
        self.key = key
        self.stand_in = stand_in


def _pointer_cell(state: State, address: object, size: int) -> int:
    """The key of the cell at this address, if it lies in a live block and overlaps no other. Else -1."""
    if not isinstance(address, Pointer):
        return -1
    block, bounds = state.blocks[address.block], address.bounds
    index = None if address.index is None else state.numbers.resolve(address.index)
    if isinstance(block, PredicateInstance) or not block.alive or has_rows(block) or (index and index.terms):
        return -1
    offset = address.offset + (index.constant if index else 0)
    key = cell_key(offset, size, False)
    is_inside = isinstance(block.size, int) and 0 <= offset <= block.size - size
    is_inside = is_inside and (bounds is None or bounds.low <= offset <= bounds.high - size)
    return key if is_inside and block.overlapping(offset, size) in ([], [key]) else -1


def lend_fields(state: State, uses: list[int], kept: set[int], size: int) -> list[Loan]:
    """Gives stand-ins to the last frame. The state holds each, and its field's block, until `repay`.

    So that this hides no leak, the block must be among those that the callers have `kept` reachable.
    """
    frame, loans = state.frames[-1], list[Loan]()
    given = [identity(value) for value in frame.registers]
    for index, use in enumerate(uses):
        register = frame.flow.function.parameters[index].index
        address = frame.registers[register]
        key = -1 if use == ESCAPES else _pointer_cell(state, address, size)
        if key < 0 or not isinstance(address, Pointer) or address.block not in kept:
            continue
        if any(loan.holder == address.block and keys_overlap(loan.key, key) for loan in loans):
            continue  # The callee now reaches the block, and so is lent nothing.
        block = state.blocks[address.block]
        if block.storage == HEAP and (key in block.cells or block.fill in (0, UNWRITTEN)):
            value, stand_in = block.content(key), Block(size, STACK)
            is_stale = use == WRITES and isinstance(value, Pointer) and identity(value) in given
            stand_in.put(cell_key(0, size, False), None if is_stale else value)
            state.writable(address.block).put(key, None)
            loans.append(Loan(address.block, key, state.add(stand_in)))
            frame.registers[register] = Pointer(loans[-1].stand_in, 0)
            state.held += (Pointer(address.block, 0), frame.registers[register])
    return loans


def spare(state: State, address: Pointer, given: list[object], size: int) -> bool:
    """Forgets the pointer at this address, if the callee is given it anyway."""
    key = _pointer_cell(state, address, size)
    value = state.blocks[address.block].cells.get(key) if key >= 0 else None
    if isinstance(value, Pointer) and identity(value) in given:
        state.writable(address.block).put(key, None)
        return True
    return False


def repay(state: State, loan: Loan, size: int) -> None:
    value = state.blocks.pop(loan.stand_in).cells.get(cell_key(0, size, False))
    state.writable(loan.holder).put(loan.key, value)
