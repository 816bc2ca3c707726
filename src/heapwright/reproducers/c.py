"""A counterexample as a C program, which fails when it is built with AddressSanitizer and run.

It has a part that stands for the world (`world.py`), and a part for each of the user's files, which
includes that file as it is. One file that needs no flags makes one translation unit with the rest. Otherwise
each part is a stage of its own, and the program that the user builds only compiles, links and runs them.
"""

from __future__ import annotations

import os
import shlex

from heapwright.forms.commands import OUTSIDE_ARRAY
from heapwright.forms.linkage import LinkedFile
from heapwright.forms.program import Program
from heapwright.forms.types import ARRAY, Type
from heapwright.options import Options
from heapwright.reproducers.world import WRAPPER, Surroundings, literal, native_text, number
from heapwright.semantics.counterexample import Counterexample

_ERROR_FUNCTIONS = ("reach_error", "__VERIFIER_error")
_ERROR = 'heapwright_error("the error function is not called");'
_TESTS = {
    "__VERIFIER_assume": "heapwright_done(0);",
    "__VERIFIER_assert": _ERROR,
    "assert": _ERROR,
}
#: A weak reference would not fetch these from glibc's static part.
_STATIC = ("atexit", "at_quick_exit", "pthread_atfork", "stat", "fstat", "lstat")
#: The flags that make a program what it is, and those of them whose value may be the next word.
_MEANINGFUL = ("-D", "-U", "-I", "-i", "-f", "-m", "-std=", "-ansi", "-pthread", "-nostdinc", "--sysroot=")
_SEPARATE = ("-D", "-U", "-I", "-include", "-imacros", "-iquote", "-isystem", "-idirafter", "-isysroot")
#: Without this flag GCC takes every array at the end of a struct for a flexible one. Clang does not know it.
_STRICT = "-fsanitize=bounds-strict"
_IF_KNOWN = "$($HEAPWRIGHT_CC {0} -E -xc /dev/null >/dev/null 2>&1 && echo {0})"
_ALLOCATORS = {
    "malloc": "void *{}(__SIZE_TYPE__)",
    "calloc": "void *{}(__SIZE_TYPE__, __SIZE_TYPE__)",
    "realloc": "void *{}(void *, __SIZE_TYPE__)",
}
#: What a driver calls, whatever the user's file has made of these names.
_OF_DRIVERS = _ALLOCATORS | {"free": "void {}(void *)", "fopen": "void *{}(const char *, const char *)"}

_INPUTS = """static long long heapwright_input(void) {{
    static const unsigned long long inputs[] = {{{inputs}0}};
    static unsigned next;
    if (next == {count}) {at_end};
    return inputs[next++];
}}
const char *__asan_default_options(void) {{ return "{asan}"; }}
const char *__lsan_default_options(void) {{ return "{lsan}"; }}"""

_ALARM = """extern unsigned heapwright_alarm(unsigned) __asm__("alarm");
/* The run never ends, so the alarm ends the program. */
__attribute__((constructor)) static void heapwright_wait(void) { heapwright_alarm(2); }"""

_WATCH = """void heapwright_error(const char *);
__attribute__((no_instrument_function, weak)) void __cyg_profile_func_enter(void *entered, void *caller) {{
    if (entered == (void *){name}) {error}
}}"""


def reproducer(
    program: Program, counterexample: Counterexample, options: Options, driver: str = ""
) -> tuple[str, tuple[str, ...]]:
    """The program's text, and why it may not fail, if there is a reason. `driver` is C that has a `main`."""
    finding, caveats = counterexample.finding, _caveats(program, counterexample)
    heading = [
        f"{finding.position}: {finding.message}",
        "Build with `cc -fsanitize=address` and run.",
        *counterexample.world.lines(),
        *caveats,
    ]
    comment = "\n   ".join(line.replace("*/", "* /").replace("/*", "/ *") for line in heading)
    text = _Reproducer(program, counterexample, options, driver).text()
    return f"/* {comment} */\n{text}\n", tuple(f"note: {caveat}" for caveat in caveats)


def _is_inner(counterexample: Counterexample) -> bool:
    return counterexample.finding.message.endswith(OUTSIDE_ARRAY.format(""))


def _has_struct_hack(program: Program) -> bool:
    """Whether it points to a struct that ends in an array of one element, which may rightly be overrun."""
    functions = (function for function in program.functions.values() if not function.is_model)
    targets = {register.type.target for function in functions for register in function.registers}
    return any(_ends_in_one_element(type) for type in targets if type is not None and type.fields)


def _ends_in_one_element(type: Type) -> bool:
    if type.fields:
        return _ends_in_one_element(type.fields[-1].type)
    return type.kind == ARRAY and type.target is not None and type.size == type.target.size


def _caveats(program: Program, counterexample: Counterexample) -> list[str]:
    finding, witness, world = counterexample.finding, counterexample.witness, counterexample.world
    has_error = any(file.error and file.opener and file.opener.name != "fopen" for file in world.files)
    reasons = {
        "it needs uninitialised memory to hold particular values": bool(witness.unwritten),
        "the fault is inside a block, where sanitizers see only some": _is_inner(counterexample)
        and not world.misuse,
        "the access is far outside its variable, where sanitizers see only some": world.is_far_outside,
        "a sanitizer does not know the C library's own objects": world.is_in_library_object,
        "no sanitizer checks variable arguments": " takes an argument " in finding.message,
        "the compiler may fold an overflow away before a sanitizer sees it": bool(witness.overflows),
        "the stack must be limited, as by `ulimit -s 8192`": finding.id == "stack-overflow",
        "the fault was found with 32-bit pointers; add -m32 if it depends on them": program.pointer_size == 4,
        "the allocator must hand out a freed address again": bool(witness.reused),
        "an address must have particular low bits": any(witness.placements),
        "it needs another order of evaluation than GCC's; try Clang": world.is_reordered,
        "a number may have to grow beyond its type": program.checks.has_unbounded_integers
        and witness.recurs_at is not None,
        "reading a file must fail": has_error,
        "a function without a body must write through a pointer": bool(world.writes),
    }
    reasons |= {f"`{name}` must do what is allowed, but glibc does not": True for name in world.liberties}
    caveats = [f"the reproducer may run clean: {reason}" for reason, applies in reasons.items() if applies]
    if world.misuse is not None:
        caveats.append(
            f"a sanitizer may miss this fault, so the reproducer stops at this call of `{world.misuse.name}`"
        )
    return caveats


def _joined(flags: tuple[str, ...]) -> list[str]:
    words, found = iter(flags), []
    for flag in words:
        found.append(flag + next(words, "") if flag in _SEPARATE else flag)
    return [flag for flag in found if flag.startswith(_MEANINGFUL)]


def _macro(flag: str) -> str:
    name, equals, value = flag[2:].partition("=")
    return f"#undef {name}" if flag.startswith("-U") else f"#define {name} {value if equals else 1}"


class _Reproducer:
    def __init__(
        self, program: Program, counterexample: Counterexample, options: Options, driver: str
    ) -> None:
        self._program = program
        self._counterexample = counterexample
        self._options = options
        self._driver = driver
        first, *others = program.linkage or [LinkedFile(program.file)]
        self._files = [first._replace(path=program.file), *others]
        self._defined = {name for file in self._files for name in file.defined}
        finding = counterexample.finding
        modelled = {name.rstrip("'") for name, function in program.functions.items() if function.is_model}
        self._surroundings = Surroundings(
            counterexample.world, modelled, f"{finding.position}: {finding.message}"
        )
        self._has_arguments = bool(counterexample.world.counts) and not driver
        #: An error function that the program defines, and whose call is the fault.
        self._watched = next(
            (
                name
                for name in _ERROR_FUNCTIONS
                if name in self._defined and finding.message.endswith(" is called")
            ),
            "",
        )
        self._stubs = self._stub_bodies()

    def text(self) -> str:
        flags = [
            _joined(self._options.flags if n == 0 else self._options.flags_of(file.path))
            for n, file in enumerate(self._files)
        ]
        is_plain = all(flag.startswith(("-D", "-U")) for flag in flags[0]) and _can_be_named(
            self._files[0].path
        )
        if len(self._files) == 1 and is_plain and not self._checks():
            return "\n".join([*self._world(), *map(_macro, flags[0]), *self._part(0)])
        lines = ["#ifndef HEAPWRIGHT_STAGE", self._build(flags), native_text("launcher.h")]
        lines += ["#elif HEAPWRIGHT_STAGE == 0", *self._world()]
        for index in range(len(self._files)):
            lines += [f"#elif HEAPWRIGHT_STAGE == {index + 1}", *self._part(index)]
        return "\n".join([*lines, "#endif"])

    def _checks(self) -> list[str]:
        """The flags without which nothing would see the fault."""
        finding, witness = self._counterexample.finding, self._counterexample.witness
        if self._watched:
            return ["-finstrument-functions"]
        if finding.message.endswith(" overlap"):
            return ["-fno-builtin"]
        if " is given a null pointer" in finding.message:
            return ["-fsanitize=nonnull-attribute", "-fno-sanitize-recover=all"]
        if finding.id == "arithmetic":
            return [
                "-fsanitize=signed-integer-overflow,shift,float-cast-overflow,integer-divide-by-zero",
                "-fno-sanitize-recover=all",
            ]
        if finding.id == "stack-overflow" and not witness.is_endless:
            return ["-fsanitize=vla-bound", "-fno-sanitize-recover=all", "-fstack-clash-protection"]
        is_unwatched = _is_inner(self._counterexample) or self._counterexample.world.is_far_outside
        return ["-fsanitize=bounds", "-fno-sanitize-recover=all"] if is_unwatched else []

    def _build(self, flags: list[list[str]]) -> str:
        """The shell command that makes the program. Flags may name paths from the present folder."""
        folder, checks = '"$HEAPWRIGHT_FOLDER"', self._checks()
        compiler = "$HEAPWRIGHT_CC -g -w -fsanitize=address" + "".join(
            f" {f}" for f in flags[0] if f == "-m32"
        )
        if _is_inner(self._counterexample) and not _has_struct_hack(self._program):
            compiler += " " + _IF_KNOWN.format(_STRICT)
        commands = [f"cd {shlex.quote(os.getcwd())}"]
        for stage, own in enumerate([[], *([*each, *checks] for each in flags)]):
            if stage and not _can_be_named(path := self._files[stage - 1].path):
                commands.append(f"ln -s {shlex.quote(os.path.abspath(path))} {folder}/file{stage}.c")
                own += ["-iquote", os.path.dirname(os.path.abspath(path))]
            words = shlex.join([*own, f"-DHEAPWRIGHT_STAGE={stage}"])
            commands.append(f"{compiler} {words} -c {folder}/reproducer.c -o {folder}/{stage}.o")
        commands.append(" ".join([compiler, *checks, f"{folder}/*.o -lm -o {folder}/program"]))
        texts = [literal(os.fsencode(command + " && ")).replace("\n", " \\\n") for command in commands]
        return " \\\n    ".join(["#define HEAPWRIGHT_BUILD", *texts, '"true"'])

    # The world

    def _world(self) -> list[str]:
        counterexample, is_leak = self._counterexample, self._counterexample.finding.id == "leak"
        values, witness = [value for _, value in counterexample.world.values], counterexample.witness
        asan = f"detect_stack_use_after_return={int(not is_leak)}:allocator_may_return_null=1"
        # Where neither of the usual fills leads to the fault, the first byte that it needs may.
        fill = witness.unwritten[0] & 255 if witness.unwritten else witness.fill
        asan += f":malloc_fill_byte={fill}:max_malloc_fill_size=1048576:redzone=256"
        if counterexample.world.calls and not counterexample.world.calls[-1].has_returned:
            asan += ":strict_string_checks=1"
        if witness.reused:
            asan += ":quarantine_size_mb=0:thread_local_quarantine_size_kb=0"
        lsan = "use_stacks=0:use_registers=0" + (":use_globals=0" if self._program.checks.cleanup else "")
        inputs = "".join(f"{number(value)}, " for value in values)
        is_endless = counterexample.finding.id == "nontermination"
        again = len(values) - len(witness.inputs) + witness.cycle
        at_end = (
            f"next = {again}" if witness.cycle >= 0 and 0 <= again < len(values) else "heapwright_done(0)"
        )
        lines = [
            native_text("support.h"),
            *[_ALARM] * is_endless,
            _INPUTS.format(
                inputs=inputs,
                count=len(values),
                at_end=at_end,
                asan=asan,
                lsan=lsan if is_leak else "detect_leaks=0",
            ),
            *self._surroundings.definitions(["heapwright_watch();"] if is_leak else []),
        ]
        for index, (name, body) in enumerate(self._stubs.items()):
            result = "double" if name.endswith(("_float", "_double")) else "long long"
            head = f"{result} heapwright_stub{index}(int holds)"
            lines += [f'{head} __asm__("{name}");', f"{head} {{ {body} }}"]
        return lines + ([self._surroundings.main()] if self._has_arguments else [])

    def _stub_bodies(self) -> dict[str, str]:
        """They are defined under their link names, whatever types the program has declared."""
        sources = {source for source, _ in self._counterexample.world.values}
        names = {name for file in self._files for name in file.mentioned} | sources
        foreign = {name for file in self._files for name in file.foreign}
        bodies = {}
        for name in sorted(names - self._defined):
            if name in sources or (
                name.startswith("__VERIFIER_nondet_") and not name.endswith(("_float", "_double"))
            ):
                bodies[name] = "return heapwright_input();"
            elif name in _TESTS:
                bodies[name] = f"if (!holds) {_TESTS[name]} return 0;"
            elif name in _ERROR_FUNCTIONS:
                bodies[name] = f"{_ERROR} return 0;"
            elif name.startswith("__VERIFIER_nondet_") or (
                self._options.assume_externals and name in foreign
            ):
                bodies[name] = "return 0;"
        return bodies

    # The user's files

    def _part(self, index: int) -> list[str]:
        file, wrapped = self._files[index], self._surroundings.wrapped
        lines = []
        if self._counterexample.reads_unwritten:
            fill = "zero" if self._counterexample.witness.fill == 0 else "pattern"
            lines.append(f'#pragma GCC optimize("trivial-auto-var-init={fill}")')
        # glibc's headers give some functions another link name, which no macro changes.
        aliases = {
            alias: name
            for name in wrapped
            for alias in (f"{name}64", f"__isoc99_{name}", f"__isoc23_{name}")
            if alias in file.mentioned and alias not in wrapped
        }
        lines += [f'__asm__(".set {alias}, {WRAPPER}{name}");' for alias, name in aliases.items()]
        renamed = [name for name in wrapped if name not in file.defined]
        # The file may undo a macro, as in `#undef malloc`.
        lines += [_declared(name, name, True) for name in renamed if name in _ALLOCATORS]
        lines += [f"#define {name} {WRAPPER}{name}" for name in renamed]
        absent = sorted(file.mentioned - self._defined - {*wrapped, *aliases, *self._stubs, *_STATIC})
        lines += [f'__asm__(".weak {name}");' for name in absent if name.isidentifier()]
        lines += [f"#pragma weak {name}" for name in absent if name in file.variables and name.isidentifier()]
        renames_main = index == 0 and (self._has_arguments or bool(self._driver))
        lines += ["#define main heapwright_main"] if renames_main else []
        path = os.path.abspath(file.path) if _can_be_named(file.path) else f"file{index + 1}.c"
        lines.append(f'#include "{path}"')
        lines += ["#undef main"] if renames_main else []
        if renames_main and self._driver:
            for name in [name for name in _OF_DRIVERS if name not in file.defined]:
                lines += [f"#undef {name}", _declared(name, f"heapwright_driver_{name}", name in wrapped)]
                lines.append(f"#define {name} heapwright_driver_{name}")
            lines.append(self._driver)
        return lines + (
            [_WATCH.format(name=self._watched, error=_ERROR)] if self._watched in file.defined else []
        )


def _declared(function: str, name: str, is_wrapped: bool) -> str:
    return f'extern {_OF_DRIVERS[function].format(name)} __asm__("{WRAPPER * is_wrapped}{function}");'


def _can_be_named(path: str) -> bool:
    """By an `#include`."""
    return not any(character in os.path.abspath(path) for character in '"\n')
