"""The C that gives a native run the `World` of a counterexample.

Arguments, the environment and files are real. Each other outcome goes through one mechanism: the program's
calls of a function are renamed to a wrapper, which counts them, and for the calls that matter stands in for
the library, or hands it a temporary file.
"""

from __future__ import annotations

import os

from heapwright.semantics.world import Copy, File, Inside, LibraryCall, World, escaped

#: What the program's calls of a function are renamed to starts with this.
WRAPPER = "heapwright_call_"

#: These could touch the user's files or run commands, so they are never called with the program's arguments.
_GUARDED = frozenset(
    """
    fopen freopen open creat popen mkstemp system remove unlink rmdir rename link symlink mkdir chmod
    mkfifo mkdtemp chown lchown truncate chdir opendir readdir rewinddir closedir
    """.split()  # noqa: SIM905
)
#: By the number of their parameters in front of the variable ones.
_VARIADIC = {
    1: "printf wprintf scanf warn warnx",
    2: "fprintf fwprintf dprintf sprintf asprintf fscanf sscanf err errx syslog __printf_chk",
    3: "snprintf __fprintf_chk __dprintf_chk __asprintf_chk",
    4: "__sprintf_chk",
    5: "__snprintf_chk",
}
#: These take effect even if they fail.
_CLOSERS = ("close", "fclose")
_READERS = ("__is_vague", "read")
_WORDS = [f"a{index}" for index in range(6)]
_REAL_TYPES = {0: "long long", 4: "float", 8: "double"}
_LINE = 96


def native_text(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "native", name), encoding="utf-8") as file:
        return file.read()


def literal(text: bytes | bytearray) -> str:
    return "\n    ".join(
        f'"{escaped(text[start : start + _LINE])}"' for start in range(0, len(text) or 1, _LINE)
    )


def number(value: int) -> str:
    return str(value) if abs(value) < 1 << 62 else f"{value % (1 << 64)}u"


class Surroundings:
    """`modelled` names the library functions that the program may call. `fault` describes the fault."""

    def __init__(self, world: World, modelled: set[str], fault: str) -> None:
        self._world = world
        self._fault = fault
        self._reads = any(name in modelled for name in _READERS)
        self._opened = {file.opener: index for index, file in enumerate(world.files)}
        self._calls: dict[str, list[LibraryCall]] = {
            name: [] for name in sorted(modelled) if name.removesuffix("64") in _GUARDED
        }
        for call in world.calls:
            self._calls.setdefault(call.name, []).append(call)
        self.wrapped = [
            name
            for name, calls in self._calls.items()
            if name.isidentifier() and (name.removesuffix("64") in _GUARDED or any(map(self._action, calls)))
        ]

    def definitions(self, start: list[str]) -> list[str]:
        """`start` has statements that are to run before anything of the program."""
        world, lines = self._world, []
        if world.files or self._reads:
            files = "".join(f"\n    {_file(file)}," for file in (*world.files, File()))
            lines += [
                native_text("files.h"),
                f"static struct heapwright_file heapwright_files[] = {{{files}\n}};",
            ]
            start = [
                *start,
                f"heapwright_redirect(heapwright_files + {self._opened.get(None, len(world.files))});",
            ]
        for index, (name, value) in enumerate(world.variables):
            if value is None:
                start = [*start, f"heapwright_libc_unsetenv({literal(name)});"]
            else:
                lines.append(f"static char heapwright_variable{index}[] = {literal(name + b'=' + value)};")
                start = [*start, f"heapwright_libc_putenv(heapwright_variable{index});"]
        for array, count in world.counts.items():
            lines += self._vector(array, count)
            start = [*start, f"heapwright_fill_{array}();"]
        start += ["heapwright_environ = heapwright_all_environ;"] if "environ" in world.counts else []
        lines.append(_function("__attribute__((constructor(101))) static void heapwright_start(void)", start))
        return lines + [line for name in self.wrapped for line in self._wrapper(name)]

    def _vector(self, array: str, count: int) -> list[str]:
        """Each string is an array of its own, so that the sanitizer sees an access behind it."""
        texts = {source: text for source, text in self._world.texts.items() if source.startswith(array + "[")}
        body = [f"static char text{index}[] = {literal(text)};" for index, text in enumerate(texts.values())]
        body += ['static char unread[] = "";', "int index;"]
        body += [f"for (index = 0; index < {count}; index++) heapwright_all_{array}[index] = unread;"]
        body += [f"heapwright_all_{source} = text{index};" for index, source in enumerate(texts)]
        return [
            f"static char *heapwright_all_{array}[{count + 1}];",
            _function(f"static void heapwright_fill_{array}(void)", body),
        ]

    def main(self) -> str:
        """Calls the program's own, which must have been renamed. Its result would look like a failure."""
        count = self._world.counts.get("argv")
        arguments = "1, 0" if count is None else f"{count}, heapwright_all_argv"
        return "\n".join(
            [
                'extern void heapwright_entry(int, char **, char **) __asm__("heapwright_main");',
                _function(
                    "int main(void)", [f"heapwright_entry({arguments}, heapwright_environ);", "return 0;"]
                ),
            ]
        )

    # Wrappers

    def _wrapper(self, name: str) -> list[str]:
        calls, named = self._calls[name], _named_parameters(name)
        result = _REAL_TYPES.get(max((call.real_size for call in calls), default=0), "long double")
        parameters, body = "HEAPWRIGHT_WORDS", ["static unsigned calls;"]
        if named:
            parameters = ", ".join([*(f"long {word}" for word in _WORDS[:named]), "..."])
            body += ["__builtin_va_list list;", f"__builtin_va_start(list, a{named - 1});"]
        body.append("switch (++calls) {")
        body += [f"case {n}: {action}" for n, call in enumerate(calls, 1) if (action := self._action(call))]
        body.append("}")
        if name.removesuffix("64") in _GUARDED:
            body += ["heapwright_done(0);", "return 0;"]
        else:
            body += (
                [f"if (calls > {len(calls)}) heapwright_done(0);"] if any(c.is_chosen for c in calls) else []
            )
            body.append(f"return {_real(name)};")
        real = ", ".join(["long"] * named + ["__builtin_va_list"]) if named else "HEAPWRIGHT_WORDS"
        head = f"{result} heapwright_wrapper_{name}({parameters})"
        symbol = _list_form(name) if named else name
        return [
            f'extern {result} heapwright_real_{name}({real}) __asm__("{symbol}");',
            f'{head} __asm__("{WRAPPER}{name}");',
            _function(head, body),
        ]

    def _action(self, call: LibraryCall) -> str:
        """The statements that stand for the call, or none if the library may run it as it is."""
        is_guarded = call.name.removesuffix("64") in _GUARDED
        if call is self._world.misuse or (is_guarded and not call.has_returned):
            complaint = f"heapwright_error({literal(self._fault.encode(errors='replace'))});"
            return complaint if is_guarded else f"{_real(call.name)}; {complaint}"
        if call.is_replayed:
            return f"{_real(call.name)}; " * (call.name in _CLOSERS) + _replayed(call)
        if call.is_empty:
            return f"return heapwright_empty({_real(call.name)});"
        if call in self._opened:
            return self._opening(call, self._opened[call])
        if call.name == "read" and call.has_returned and isinstance(call.result, int) and call.result >= 0:
            return f"return {_real(call.name, {2: str(call.result)})};"
        return _replayed(call) if is_guarded else ""

    def _opening(self, call: LibraryCall, index: int) -> str:
        name, file = call.name.removesuffix("64"), f"heapwright_files + {index}"
        if name == "popen":
            opened = f"heapwright_libc_fopen((char *)heapwright_create({file}), (char *)a1)"
            return f"return heapwright_opened((long){opened});"
        if name not in _GUARDED:
            return ""
        # With `x` or O_EXCL the file must not be there yet.
        again = _real(call.name, {0: "(long)heapwright_path"})
        failed = "(long)opened == 0" if name.startswith("f") else "(int)opened < 0"
        stream = "heapwright_opened(opened)"
        if self._world.files[index].error and name == "fopen":
            stream = f"heapwright_failing({stream}, {file})"
        return (
            f"{{\n        long opened = {_real(call.name, {0: f'heapwright_create({file})'})};\n"
            f"        if ({failed}) heapwright_libc_remove(heapwright_path), opened = {again};\n"
            f"        return {stream};\n    }}"
        )


def _named_parameters(name: str) -> int:
    return next((count for count, names in _VARIADIC.items() if name in names.split()), 0)


def _list_form(name: str) -> str:
    return f"__v{name[2:]}" if name.startswith("__") else f"v{name}"


def _real(name: str, changed: dict[int, str] | None = None) -> str:
    named = _named_parameters(name)
    words = [*_WORDS[:named], "list"] if named else _WORDS
    return (
        f"heapwright_real_{name}({', '.join((changed or {}).get(i, word) for i, word in enumerate(words))})"
    )


def _replayed(call: LibraryCall) -> str:
    parts = [
        f"__builtin_memcpy((char *)a{argument} + {offset}, {literal(content)}, {len(content)});"
        for argument, offset, content in call.stores
        if argument < (_named_parameters(call.name) or len(_WORDS))
    ]
    parts += [f"HEAPWRIGHT_ERRNO = {call.error};"] if call.error else []
    result = call.result
    if isinstance(result, Copy):
        size = len(result.content)
        copy = (
            f"__builtin_memcpy(__builtin_malloc({size}), bytes, {size})" if result.is_allocated else "bytes"
        )
        declaration = f"static char bytes[] __attribute__((aligned(8))) = {literal(result.content)};"
        return " ".join(["{", declaration, *parts, f"return (long){copy};", "}"])
    if isinstance(result, Inside):
        value = f"a{result.argument} + {result.offset}"
    else:
        value = number(result) if isinstance(result, int) else f'heapwright_libc_strtod("{result.hex()}", 0)'
    return " ".join([*parts, f"return {value};"])


def _file(file: File) -> str:
    return f"{{{literal(file.content)}, {len(file.content)}, {file.offset}, {file.length}, {file.error}}}"


def _function(head: str, body: list[str]) -> str:
    return "\n    ".join([f"{head} {{", *body]) + "\n}"
