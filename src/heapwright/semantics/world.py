"""What a replayed run got from outside the program, as a user would supply it, and how that reads."""

from __future__ import annotations

from heapwright.records import NamedTuple

_LONGEST_QUOTE = 48
_MOST_SHOWN = 6
_ESCAPES = {10: "\\n", 9: "\\t", 13: "\\r", 34: '\\"', 92: "\\\\"}


class File:
    """`content` lies at `offset`. Any other byte up to `size` is zero."""

    def __init__(self) -> None:
        self.content = bytearray()
        self.offset = 0
        self.size = 0
        self.error = 0  #: the `errno` with which reading fails where the content ends, if it does
        self.opener: LibraryCall | None = None  #: None for standard input
        self.path: bytes | bytearray = b""

    @property
    def length(self) -> int:
        return max(self.size, self.offset + len(self.content) if self.content else 0)


class Copy(NamedTuple):
    """A result that points to bytes of the library's own, or to a new block from `malloc`."""

    content: bytes | bytearray
    is_allocated: bool


class Inside(NamedTuple):
    """A result that points into an argument."""

    argument: int
    offset: int


class LibraryCall:
    """One call from the program into the C library."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.is_chosen = False  #: an input decided what it gave, as for `rand`
        self.has_failed = False
        self.lacks_memory = False  #: that is why it has failed
        self.has_returned = False
        self.is_empty = False  #: it made a block of no bytes, which is accessed
        self.result: int | float | Copy | Inside = 0
        self.real_size = 0  #: of its result, if that is floating point
        self.error = 0  #: `errno` afterwards, in a program that reads it
        self.stores: list[tuple[int, int, bytes]] = []  #: through which argument, at which offset, and what

    @property
    def is_replayed(self) -> bool:
        """Whether a native run must be told its outcome."""
        return self.has_returned and (self.is_chosen or self.has_failed)


class World:
    def __init__(self) -> None:
        self.values: list[tuple[str, int]] = []  #: of the functions that the program itself leaves undefined
        self.counts: dict[str, int] = {}  #: the elements of `argv` and of `environ`, if they were asked for
        self.texts: dict[str, bytes | bytearray] = {}  #: such as `argv[1]`; those never read are missing
        self.variables: list[tuple[bytes, bytes | bytearray | None]] = []  #: as `getenv` found them
        self.files: list[File] = []
        self.calls: list[LibraryCall] = []
        self.liberties: list[str] = []  #: the functions that did what glibc's do not
        self.writes: list[str] = []  #: what functions without a body wrote
        self.is_reordered = False  #: operands were not evaluated in GCC's order
        self.misuse: LibraryCall | None = None  #: the faulty call, if only a model of it can tell
        self.is_far_outside = False  #: the last access missed its variable by more than a sanitizer watches
        self.is_in_library_object = False  #: the fault concerns a block such as a `FILE`

    def lines(self) -> list[str]:
        """All but the `values`."""
        lines = [f"argc = {self.counts['argv']}"] if "argv" in self.counts else []
        lines += [f"the environment has {self.counts['environ']} entries"] if "environ" in self.counts else []
        lines += _few([f"{source} = {quoted(text)}" for source, text in self.texts.items()])
        lines += _few([_variable(name, value) for name, value in self.variables])
        lines += _few(
            [_file(file) for file in self.files if file.opener is None or file.length or file.error]
        )
        lines += self._outcomes() + _few(self.writes)
        lines += [
            f"`{name}` does what its specification allows, but glibc does not" for name in self.liberties
        ]
        return lines + (["operands are not evaluated in GCC's order"] if self.is_reordered else [])

    def _outcomes(self) -> list[str]:
        by_name: dict[str, list[LibraryCall]] = {}
        for call in self.calls:
            by_name.setdefault(call.name, []).append(call)
        lines = []
        for name, calls in by_name.items():
            failed = [
                number for number, call in enumerate(calls, 1) if call.has_failed and not call.lacks_memory
            ]
            lines += _few([f"`{name}` fails" + (f" at call {n}" if len(calls) > 1 else "") for n in failed])
            results = [_result(call) for call in calls if call.is_replayed and not call.has_failed]
            lines += [f"`{name}` returns {', '.join(_few(results, 24))}"] if results else []
        return lines


def _few(lines: list[str], most: int = _MOST_SHOWN) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], "..."]


def _variable(name: bytes, value: bytes | bytearray | None) -> str:
    return f"getenv({quoted(name)}) = {'NULL' if value is None else quoted(value)}"


def _file(file: File) -> str:
    kind = "the output of" if file.opener and file.opener.name == "popen" else "the file"
    name = "standard input" if file.opener is None else f"{kind} {quoted(file.path)}"
    text = quoted(file.content) + (f" at offset {file.offset}" if file.offset and file.content else "")
    size = f" of {file.length} bytes" if file.length > len(file.content) else ""
    return f"{name}{size}: {text}" + (", and then a read error" if file.error else "")


def _result(call: LibraryCall) -> str:
    result = call.result
    if isinstance(result, Copy):
        is_text = bool(result.content) and 0 not in result.content[:-1]
        return quoted(result.content.rstrip(b"\0")) if is_text else "an object"
    return "its argument" if isinstance(result, Inside) else str(result)


def escaped(text: bytes | bytearray) -> str:
    """As the inside of a C literal."""
    parts = []
    for index, byte in enumerate(text):
        if byte in _ESCAPES or 32 <= byte < 127:
            is_trigraph = byte == ord("?") and text[index - 1 : index] == b"?"
            parts.append("\\?" if is_trigraph else _ESCAPES.get(byte, chr(byte)))
        else:
            parts.append(f"\\{byte:03o}" if text[index + 1 : index + 2].isdigit() else f"\\{byte:o}")
    return "".join(parts)


def quoted(text: bytes | bytearray) -> str:
    """For a reader: the middle of a long text is left out."""
    if len(text) <= _LONGEST_QUOTE:
        return f'"{escaped(text)}"'
    third = _LONGEST_QUOTE // 3
    return f'"{escaped(text[:third])}"..."{escaped(text[-third:])}" ({len(text)} bytes)'
