"""A counterexample as a C program, which fails when it is built with AddressSanitizer and run."""

from __future__ import annotations

import os
import re

from heapwright.concrete.counterexample import Counterexample
from heapwright.forms.commands import OUTSIDE_ARRAY, Branch, Fail, Input
from heapwright.forms.expressions import Choice
from heapwright.forms.program import Program
from heapwright.options import Options
from heapwright.syntax.source import read_text

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">].*$', re.MULTILINE)
_ERROR_FUNCTIONS = ("reach_error", "__VERIFIER_error")

_SUPPORT = """
static long long heapwright_input(void) {{
    static const unsigned long long inputs[] = {{{inputs}}};
    static unsigned next;
    if (next < {count}) return inputs[next++];
    __builtin_exit(0); /* The fault lies behind us. If it is a leak, this reports it. */
}}
static int heapwright_fails(void) {{
    static const char failures[] = "{failures}";
    static unsigned next;
    return next < sizeof failures && failures[next++] == '1';
}}
static void heapwright_error(void) {{
    extern void __assert_fail(const char *, const char *, unsigned, const char *);
    __assert_fail("the error function is not called", __FILE__, __LINE__, "");
}}
static void heapwright_stop(int signal) {{ __builtin_exit(0); }}
__attribute__((constructor)) static void heapwright_watch(void) {{
    extern void *heapwright_signal(int, void (*)(int)) __asm__("signal");
    extern unsigned heapwright_alarm(unsigned) __asm__("alarm");
    if (!{is_leak}) return;
    heapwright_signal(6, heapwright_stop); /* An abort or an endless run must not hide the leak. */
    heapwright_signal(14, heapwright_stop);
    heapwright_alarm(2);
}}
const char *__asan_default_options(void) {{ return "{asan}"; }}
const char *__lsan_default_options(void) {{ return "{lsan}"; }}
"""

_SCANF = """
int heapwright_scanf(const char *format, ...) {
    __builtin_va_list places;
    int count = 0;
    if (!heapwright_input()) return -1;
    __builtin_va_start(places, format);
    for (; (format = __builtin_strchr(format, '%')) && heapwright_input(); count++)
        if (*++format == 'l') *__builtin_va_arg(places, long *) = heapwright_input();
        else *__builtin_va_arg(places, int *) = heapwright_input();
    return count;
}
#define scanf(...) heapwright_scanf(__VA_ARGS__)
"""

#: Functions that are renamed, so that the counterexample decides what they return.
_WRAPPERS = {
    "malloc": ("void *", "__SIZE_TYPE__ n", "heapwright_fails() ? 0 : __builtin_malloc(n)"),
    "calloc": (
        "void *",
        "__SIZE_TYPE__ n, __SIZE_TYPE__ m",
        "heapwright_fails() ? 0 : __builtin_calloc(n, m)",
    ),
    "realloc": (
        "void *",
        "void *p, __SIZE_TYPE__ n",
        "(n || !p) && heapwright_fails() ? 0 : __builtin_realloc(p, n)",
    ),
    "strdup": ("char *", "const char *s", "heapwright_fails() ? 0 : __builtin_strdup(s)"),
    "strndup": (
        "char *",
        "const char *s, __SIZE_TYPE__ n",
        "heapwright_fails() ? 0 : __builtin_strndup(s, n)",
    ),
    "rand": ("int ", "void", "heapwright_input()"),
    "random": ("long ", "void", "heapwright_input()"),
    "getchar": ("int ", "void", "heapwright_input() ? -1 : heapwright_input()"),
}


def reproducer(
    program: Program, counterexample: Counterexample, options: Options, driver: str = ""
) -> tuple[str, tuple[str, ...]]:
    """The program's text, and why it may not fail, if there is a reason. `driver` is C that has a `main`."""
    caveats = _caveats(program, counterexample)
    finding = counterexample.finding
    heading = [
        f"{finding.position}: {finding.message}",
        "Build with `cc -fsanitize=address` and run.",
        *caveats,
    ]
    fill = "zero" if counterexample.witness.fill == 0 else "pattern"
    lines = [
        "/* " + "\n   ".join(line.replace("*/", "* /").replace("/*", "/ *") for line in heading) + " */",
        *(
            [f'#pragma GCC optimize("trivial-auto-var-init={fill}")']
            if counterexample.reads_unwritten
            else []
        ),
        _support(program, counterexample),
        *_wrappers(program, counterexample),
        *_macros(options.flags),
        *["#define main heapwright_main"] * bool(driver),
        *_inputs(program, options),
        *["#undef main"] * bool(driver),
        *_environment(program, driver),
        driver,
    ]
    return "\n".join(lines), tuple(f"note: {caveat}" for caveat in caveats)


def _caveats(program: Program, counterexample: Counterexample) -> list[str]:
    finding, witness = counterexample.finding, counterexample.witness
    is_inner = finding.message.endswith(OUTSIDE_ARRAY.format(""))
    reasons = {
        "it needs uninitialised memory to hold particular values": bool(witness.unwritten),
        "AddressSanitizer does not see this fault; add -fsanitize=undefined": finding.id == "arithmetic"
        and "zero" not in finding.message,
        "add -fsanitize=bounds, or -O -D_FORTIFY_SOURCE=2, to see a fault inside a block": is_inner,
        "the fault was found with 32-bit pointers; add -m32 if it depends on them": program.pointer_size == 4,
        "the allocator must hand out a freed address again": bool(witness.reused),
    }
    return [f"the reproducer may run clean: {reason}" for reason, applies in reasons.items() if applies]


def _support(program: Program, counterexample: Counterexample) -> str:
    witness, is_leak = counterexample.witness, counterexample.finding.id == "leak"
    asan = f"detect_stack_use_after_return={int(not is_leak)}:allocator_may_return_null=1"
    asan += f":malloc_fill_byte={witness.fill}:max_malloc_fill_size=1048576:redzone=256"
    asan += ":quarantine_size_mb=0:thread_local_quarantine_size_kb=0" * bool(witness.reused)
    lsan = "use_stacks=0:use_registers=0" + ":use_globals=0" * program.checks.cleanup
    return _SUPPORT.format(
        inputs="".join(
            f"{number}, " if abs(number) < 1 << 62 else f"{number % (1 << 64)}u, "
            for number in witness.inputs
        )
        + "0",
        count=len(witness.inputs),
        failures="".join(map(str, witness.failures)),
        is_leak=int(is_leak),
        asan=asan,
        lsan=lsan if is_leak else "detect_leaks=0",
    )


def _wrappers(program: Program, counterexample: Counterexample) -> list[str]:
    lines = ["#include <stdio.h>", _SCANF] * ("scanf" in counterexample.sources)
    for name, (result, parameters, value) in _WRAPPERS.items():
        known = program.functions.get(name)
        is_needed = any(counterexample.witness.failures) if "fails" in value else known is not None
        if is_needed and (known is None or known.is_model):
            lines += [
                f"{result}heapwright_{name}({parameters}) {{ return {value}; }}",
                f"#define {name} heapwright_{name}",
            ]
    return lines


def _macros(flags: tuple[str, ...]) -> list[str]:
    lines = []
    for flag, following in zip(flags, (*flags[1:], ""), strict=False):
        name, equals, value = (flag[2:] or following).partition("=")
        if flag.startswith("-D"):
            lines.append(f"#define {name} {value if equals else 1}")
        elif flag.startswith("-U"):
            lines.append(f"#undef {name}")
    return lines


def _inputs(program: Program, options: Options) -> list[str]:
    """Includes the input and the files that it links, or their text where that must be changed."""
    used = {function.position.file for function in program.functions.values() if function.code}
    files = [program.file, *(file for file in options.link if file in used and file != program.file)]
    forced = [
        name for flag, name in zip(options.flags, options.flags[1:], strict=False) if flag == "-include"
    ]
    searches = any(flag.startswith(("-I", "-iquote", "-isystem")) for flag in options.flags)
    lines = []
    for file in (*forced, *files):
        path = os.path.abspath(file)
        is_plain = not searches and not _error_definition(file) and not re.search(r'["\n]', path)
        lines.append(f'#include "{path}"' if is_plain else _inlined(file, program.headers, ()))
    return lines


def _error_definition(file: str) -> re.Match[str] | None:
    return re.search(rf"\bvoid\s+(?:{'|'.join(_ERROR_FUNCTIONS)})\s*\([^()]*\)\s*\{{", read_text(file))


def _inlined(file: str, headers: list[str], inside: tuple[str, ...]) -> str:
    def origin(line: int) -> str:
        name = re.sub(r'["\\\n]', "_", file)
        return f'#line {line} "{name}"'

    def expand(directive: re.Match[str]) -> str:
        beside = os.path.normpath(os.path.join(os.path.dirname(file), directive[1]))
        suffix = os.sep + re.sub(r"^(\.\.?/)+", "", directive[1])
        fitting = [h for h in headers if os.path.normpath(h) == beside] or [
            h for h in headers if (os.sep + h).endswith(suffix)
        ]
        if not fitting:
            return directive[0]
        inner = "" if fitting[0] in inside else _inlined(fitting[0], headers, (*inside, file))
        return f"{inner}\n{origin(text.count(chr(10), 0, directive.start()) + 2)}"

    text = read_text(file)
    if definition := _error_definition(file):
        text = f"{text[: definition.end()]} heapwright_error(); {text[definition.end() :]}"
    text, guarded = re.subn(r"(?m)^[ \t]*#[ \t]*pragma[ \t]+once", "", text)
    body = f"{origin(1)}\n{_INCLUDE.sub(expand, text)}\n"
    guard = "HEAPWRIGHT_" + re.sub(r"[^A-Za-z0-9]", "_", file)
    return f"#ifndef {guard}\n#define {guard}\n{body}#endif" if guarded else body


def _environment(program: Program, driver: str) -> list[str]:
    """Defines the verifier's functions under their link names, whatever types the input declared."""
    commands = [command for function in program.functions.values() for command in function.code]
    sources = {command.source for command in commands if isinstance(command, Input)}
    sources |= {
        c.condition.source for c in commands if isinstance(c, Branch) and isinstance(c.condition, Choice)
    }
    text = "".join(read_text(file) for file in (program.file, *program.headers)) + driver
    sources |= set(re.findall(r"\b__VERIFIER_nondet_\w+", text))
    bodies = {
        name: "(void) { return heapwright_input(); }"
        for name in sorted(sources)
        if name.startswith("__VERIFIER")
    }
    bodies["__VERIFIER_assume"] = "(int holds) { if (!holds) __builtin_exit(0); return 0; }"
    for name in _ERROR_FUNCTIONS:
        bodies[name] = "(void) { heapwright_error(); return 0; }"
    for name in (
        ("__VERIFIER_assert", "assert") if any(isinstance(command, Fail) for command in commands) else ()
    ):
        bodies[name] = "(int holds) { if (!holds) heapwright_error(); return 0; }"
    lines = []
    for number, (name, body) in enumerate(bodies.items()):
        if re.search(rf"\b{name}\b", text) and not re.search(rf"\w\s+{name}\s*\([^()]*\)\s*\{{", text):
            head = f"long long heapwright_stub_{number}"
            lines += [f'{head}{body[: body.index(")") + 1]} __asm__("{name}");', head + body]
    return lines
