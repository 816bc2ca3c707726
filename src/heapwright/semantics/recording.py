# compiled: heap
"""A replay that also writes down the run's `World`: its arguments, its files, and its calls of the library.

The models only take numbers as inputs. What a number means follows from its source, by the conventions that
`frontends/c/libc/models/streams.h` states.
"""

from __future__ import annotations

from typing import Final

from heapwright.budget import Budget
from heapwright.forms.commands import (
    HEAP,
    INLINED,
    LIBRARY,
    OUTSIDE_ARRAY,
    Allocate,
    Assign,
    Command,
    Fail,
    Intrinsic,
)
from heapwright.forms.expressions import ORDER
from heapwright.forms.program import Function, Program
from heapwright.forms.types import FLOAT
from heapwright.semantics.access import Fault
from heapwright.semantics.intrinsics import STANDARD_STREAMS
from heapwright.semantics.memory import Block, Frame, Pointer, State, cell_key, key_offset, key_size
from heapwright.semantics.replay import INPUT_FUNCTION, UNUSUAL, Replay
from heapwright.semantics.witness import Witness
from heapwright.semantics.world import Copy, File, Inside, LibraryCall, World

#: So many bytes around a variable does AddressSanitizer surely watch.
_GUARDED: Final = 12
_WRITE: Final = UNUSUAL + "write"
_WRITE_BY: Final = _WRITE + " by "
#: The functions whose accesses AddressSanitizer checks. It does not see those of the rest of the library.
_WATCHED: Final = frozenset(
    """
    strlen strnlen strcpy strncpy strcat strncat strdup strndup strcmp strncmp strcasecmp strncasecmp strchr
    strrchr strstr strspn strcspn strpbrk memcpy memmove memset memcmp memchr atoi atol atoll strtol strtoll
    realloc free printf fprintf sprintf snprintf asprintf vprintf vfprintf vsprintf vsnprintf scanf fscanf
    sscanf puts fputs fgets fread fwrite getline getdelim read write
    """.split()  # noqa: SIM905
)
_EIO: Final = 5
_ENOMEM: Final = 12
#: Of bytes that the run never looked at, no more than so many become letters.
_MOST_LETTERS: Final = 1 << 16


class _Active:
    """A call that has not returned. `before` has the cells of what its arguments point to."""

    def __init__(self, call: LibraryCall, depth: int, arguments: list[object]) -> None:
        self.call = call
        self.depth = depth
        self.arguments = arguments
        self.before: dict[int, dict[int, object]] = {}
        self.failing: list[File] = []


class Recorder(Replay):
    def __init__(self, program: Program, budget: Budget, witness: Witness) -> None:
        super().__init__(program, budget, witness)
        self.world = World()
        self._active: list[_Active] = []
        self._files: dict[int, File] = {}  # by the block of the model's `struct file`
        self._unread: dict[int, int] = {}  # of the bytes that a length has announced
        self._noted = 0
        self._marked = -2  # the step that last stood for a call that has no frame
        self._empty: dict[int, LibraryCall] = {}  # the blocks of no bytes, and the calls that made them
        self._errno = next((variable.index for variable in program.globals if variable.name == "errno"), -1)

    def step(self, state: State) -> bool:
        frame = state.frames[-1]
        command, failures, blocks = frame.flow.code[frame.index], len(self.failures), state.allocated
        self._note_inlined(frame.flow.function, command)
        try:
            is_running = super().step(state)
        except Fault as fault:
            self._note_fault(state, command, fault)
            raise
        while self._noted < len(self.inputs):
            self._note_input(state, frame, self.sources[self._noted], self.inputs[self._noted])
            self._noted += 1
        if isinstance(command, Allocate) and command.storage == HEAP and self.world.calls:
            in_model = frame.flow.function.is_model and bool(self._active)
            call = self._active[-1].call if in_model else self.world.calls[-1]
            if any(self.failures[failures:]):
                call.has_failed = call.lacks_memory = True
            elif state.allocated > blocks and state.blocks[blocks].size == 0:
                self._empty[blocks] = call
        return is_running

    def _note_inlined(self, function: Function, command: Command) -> None:
        if isinstance(command, Allocate) and command.storage == HEAP and not function.is_model:
            call = LibraryCall("calloc" if command.zeroed else "malloc")
            call.has_returned, call.error = True, _ENOMEM
            self.world.calls.append(call)
        elif isinstance(command, Assign) and command.value.type.name.startswith(INLINED):
            self.world.calls.append(LibraryCall(command.value.type.name.removeprefix(INLINED)))
            self._marked = self.steps

    def _note_fault(self, state: State, command: Command, fault: Fault) -> None:
        """A sanitizer knows neither the library's rules, formats and objects, nor the inside of a block."""
        is_own = fault.block >= 0 and state.blocks[fault.block].storage == LIBRARY
        if fault.block in self._empty and fault.id == "invalid-deref":
            self._empty[fault.block].is_empty = True
        if not self._active or not state.frames or not state.frames[-1].flow.function.is_model:
            self.world.is_in_library_object = is_own
            is_inner = (fault.message == OUTSIDE_ARRAY or is_own) and isinstance(command, Intrinsic)
            if self.world.calls and (
                is_inner or (isinstance(command, Fail) and self._marked == self.steps - 1)
            ):
                self.world.misuse = self.world.calls[-1]
            return
        is_format = isinstance(command, Intrinsic) and command.operation.startswith("format_")
        is_unseen = is_own or (is_format and fault.block < 0) or fault.message == OUTSIDE_ARRAY
        call = self._active[-1].call
        if fault.id != "leak" and (isinstance(command, Fail) or is_unseen or call.name not in _WATCHED):
            self.world.misuse = call

    def checked(self, state: State, address: object, offset: int, size: object, verb: str) -> Pointer:
        if isinstance(address, Pointer):
            block, start = state.blocks[address.block], address.offset + offset
            if block.storage != HEAP and isinstance(block.size, int):
                self.world.is_far_outside = not -_GUARDED <= start < block.size + _GUARDED
        return super().checked(state, address, offset, size, verb)

    # Calls

    def enter(self, state: State, function: Function, arguments: list[object]) -> None:
        if function.is_model and state.frames and not state.frames[-1].flow.function.is_model:
            name = function.name.rstrip("'")
            is_rest = name.endswith(("_unheeded", "_standard")) and bool(self.world.calls)
            if not is_rest:
                self.world.calls.append(LibraryCall(name))
            self._active.append(_Active(self.world.calls[-1], len(state.frames) + 1, arguments))
        super().enter(state, function, arguments)

    def jump(self, state: State, values: list[object]) -> None:
        super().jump(state, values)
        self._active = [active for active in self._active if active.depth <= len(state.frames)]

    def leave(self, state: State, result: object) -> bool:
        if self._active and self._active[-1].depth == len(state.frames):
            active = self._active.pop()
            error = state.blocks[self._errno].cells.get(cell_key(0, 4, True)) if self._errno >= 0 else 0
            active.call.has_returned, active.call.error = True, error if isinstance(error, int) else 0
            for file in active.failing:
                file.error = active.call.error or _EIO
            self._note_result(state, active, result)
        return super().leave(state, result)

    def _note_result(self, state: State, active: _Active, result: object) -> None:
        call, type = active.call, state.frames[-1].flow.function.result
        call.real_size = type.size if type.kind == FLOAT else 0
        if isinstance(result, int):
            call.result = result
        if not call.is_replayed:
            return
        if isinstance(result, int) and call.real_size:
            from heapwright.forms.floats import decode

            call.result = float(decode(result, type))
        elif isinstance(result, Pointer):
            call.result = self._pointed(state, active, result)
        for index, argument in enumerate(active.arguments):
            if isinstance(argument, Pointer) and index in active.before:
                for key, value in state.blocks[argument.block].cells.items():
                    if key >= 0 and isinstance(value, int) and active.before[index].get(key) != value:
                        call.stores.append((index, key_offset(key) - argument.offset, _encoded(key, value)))

    def _pointed(self, state: State, active: _Active, result: Pointer) -> Copy | Inside:
        for index, argument in enumerate(active.arguments):
            if isinstance(argument, Pointer) and argument.block == result.block:
                return Inside(index, result.offset - argument.offset)
        block = state.blocks[result.block]
        if result.block in self.texts:
            return Copy(self.texts[result.block][1], False)
        return Copy(content_of(block)[result.offset :], block.storage == HEAP)

    def _replays(self, state: State, has_failed: bool) -> None:
        active = self._active[-1]
        if not active.call.is_chosen and not active.call.has_failed:
            for index, argument in enumerate(active.arguments):
                if isinstance(argument, Pointer) and state.blocks[argument.block].storage != LIBRARY:
                    is_standard = (
                        argument.block < self.globals
                        and self.program.globals[argument.block].name == STANDARD_STREAMS
                    )
                    if not is_standard:
                        active.before[index] = state.blocks[argument.block].cells.copy()
        active.call.has_failed = active.call.has_failed or has_failed
        active.call.is_chosen = active.call.is_chosen or not has_failed

    # Inputs

    def new_text(self, state: State, origin: Intrinsic, source: str, longest: object = None) -> Pointer:
        text = super().new_text(state, origin, source, longest)
        content = self.texts[text.block][1]
        if origin.operation == "texts":
            self.world.texts[source] = content
        elif source == "getenv":
            self.world.variables[-1] = (self.world.variables[-1][0], content)
        elif self._active:
            self._replays(state, False)
        return text

    def _note_input(self, state: State, frame: Frame, written: str, value: int) -> None:
        source, world = written.removeprefix(INPUT_FUNCTION), self.world
        if source == ORDER:
            world.is_reordered = world.is_reordered or value != 0
        elif source.startswith(_WRITE_BY):
            world.writes[-1] = f"`{source.removeprefix(_WRITE_BY)}` stores {value} through a pointer"
        elif source == _WRITE:
            world.writes += ["a function without a body writes through a pointer"] if value else []
        elif source.startswith(UNUSUAL):
            if value and source.removeprefix(UNUSUAL) not in world.liberties:
                world.liberties.append(source.removeprefix(UNUSUAL))
        elif not frame.flow.function.is_model:
            world.values.append((written, value))
        elif source in ("argc", "environ"):
            world.counts["argv" if source == "argc" else source] = value
        elif source.startswith("file_"):
            file = frame.registers[frame.flow.function.parameters[0].index]
            assert isinstance(file, Pointer)
            self._note_file(state, file.block, source.removeprefix("file_"), value)
        elif source == "getenv":
            world.variables.append((bytes(self._string(state, self._active[-1].arguments[0])), None))
        elif source != "errno" and (value or source != "failure") and self._active:
            self._replays(state, source == "failure")

    def _string(self, state: State, text: object) -> bytes | bytearray:
        if not isinstance(text, Pointer):
            return b""
        if text.block in self.texts:
            whole = self.texts[text.block][1]
            return whole[text.offset :] if text.offset else whole
        return content_of(state.blocks[text.block])[text.offset :].partition(b"\0")[0]

    def _note_file(self, state: State, number: int, event: str, value: int) -> None:
        file = self._files.get(number)
        if file is None:
            file = self._files[number] = File()
            self.world.files.append(file)
            if event == "descriptor" and self._active[-1].call.name != "dup":
                arguments = self._active[-1].arguments
                file.opener, file.path = self._active[-1].call, self._string(state, [*arguments, None][0])
        if event == "descriptor" and value:
            self.world.liberties.append(self._active[-1].call.name)
        elif event == "error" and value:
            file.error = _EIO
            self._active[-1].failing.append(file)
        elif event == "size":
            file.size = value
        elif event == "position":
            file.offset = value
        else:
            self._note_content(file, number, event, value)

    def _note_content(self, file: File, number: int, event: str, value: int) -> None:
        unread = self._unread.get(number, 0)
        if event == "length":
            file.size = max(file.size, file.offset + len(file.content) + value)
            self._unread[number] = min(value, _MOST_LETTERS)
            file.content += b"a" * self._unread[number]
        elif event == "letters" and value:
            self._unread[number] = 0
        elif event == "byte" and unread:
            file.content[-unread] = (value + ord("a")) & 255
            self._unread[number] = unread - 1
        elif event == "byte":
            file.content.append((value + ord("a")) & 255)
        elif event == "number":
            file.content += str(value).encode()
        elif event == "separator" or (event == "mismatch" and value):
            file.content += b" " if event == "separator" else b"-"


def _encoded(key: int, value: int) -> bytes:
    return (value % (1 << 8 * key_size(key))).to_bytes(key_size(key), "little")


def content_of(block: Block) -> bytes:
    """A byte that is not known is 0."""
    cells = [(key, value) for key, value in block.cells.items() if key >= 0 and isinstance(value, int)]
    size = block.size if isinstance(block.size, int) and block.size <= _MOST_LETTERS else _MOST_LETTERS
    content = bytearray([max(block.fill, 0)]) * size
    for key, value in cells:
        if key_offset(key) + key_size(key) <= size:
            content[key_offset(key) : key_offset(key) + key_size(key)] = _encoded(key, value)
    return bytes(content)
