"""The `main` of a reproducer under a contract: it builds the input, calls the function, and sees the fault.

A clause is not compiled to C. The harness tests that the result and each field that the clause read hold
the values on which it was found false.
"""

from __future__ import annotations

import re

from heapwright.contracts.clauses import ProofObligations
from heapwright.engines.bounded.contracts.explanation import Story
from heapwright.forms.program import Function, Program
from heapwright.forms.types import POINTER, VOID, Type
from heapwright.options import Options
from heapwright.reproducers.c import reproducer
from heapwright.semantics.memory import Pointer

_PRELUDE = """
extern int heapwright_puts(const char *) __asm__("puts");
extern int heapwright_flush(void *) __asm__("fflush");
extern unsigned heapwright_timer(unsigned) __asm__("alarm");
char *heapwright_roots[{roots}];
int main(void) {{"""


def contract_reproducer(
    program: Program, obligations: ProofObligations, story: Story, options: Options
) -> tuple[str, tuple[str, ...]]:
    """The text, and why it may not fail, if there is a reason."""
    is_main = obligations.function.name == program.entry and not obligations.has_contract
    driver = "" if is_main else _harness(program, obligations.function, story)
    text, caveats = reproducer(program, story.counterexample, options, driver)
    if story.clause is not None and story.counterexample.finding.id in (
        "assertion",
        "invariant",
        "precondition",
        "temporal",
    ):
        caveats += ("note: the reproducer makes the run, but C does not check this annotation",)
    missing = [callee.name for callee in obligations.callees if not callee.code]
    return text, caveats + tuple(f"note: the reproducer must be linked with `{name}`" for name in missing)


def _harness(program: Program, function: Function, story: Story) -> str:
    finding = story.counterexample.finding
    cells = [place for place in story.places if not place.name]
    names = {place.block: f"cell{number}" for number, place in enumerate(cells, 1)}
    names |= {
        variable.index: f"((char *)&{variable.name})" for variable in program.globals if variable.text is None
    }
    lines = [
        f"char *{names[cell.block]} = __builtin_malloc({cell.type.size}); /* {cell.type} */" for cell in cells
    ]
    for place in story.places:
        for field, value in place.values:
            target = _scalar(Pointer(place.block, field.offset), field.type, names)
            lines.append(
                f"{target} = {_value(value, field.type, names)};" + f" /* {field.name} */" * bool(field.name)
            )
    lines += [f"__builtin_free({names[cell.block]});" for cell in cells if not cell.is_alive]
    if finding.id == "nontermination":
        lines.append("heapwright_timer(2); /* The call never returns, so the alarm ends the program. */")
    arguments = [_value(v, p.type, names) for v, p in zip(story.arguments, function.parameters, strict=False)]
    call = f"{re.sub(r'[^0-9A-Za-z_].*', '', function.name)}({', '.join(arguments)});"
    if function.result.kind == VOID:
        lines.append(call)
    else:
        lines.append(f"{_spelt(function.result)} result = ({_spelt(function.result)}){call}")
    if finding.id == "leak":
        lines += _rooted(function, story, names)
    elif finding.id in ("postcondition", "assigns"):
        message = re.sub(r'[\\"?]', lambda found: "\\" + found[0], finding.message)
        lines.append("if (" + "\n        && ".join(_evidence(function, story, names) or ["1"]) + ") {")
        lines += [
            f'    heapwright_puts("{message}");',
            "    heapwright_flush(0);",
            "    __builtin_abort();",
            "}",
        ]
    return "\n    ".join([_PRELUDE.format(roots=len(cells) + 1), *lines, "return 0;"]) + "\n}\n"


def _rooted(function: Function, story: Story, names: dict[int, str]) -> list[str]:
    """Shows the leak checker just what the contract keeps."""
    kept = [names[block] for block in story.kept if block in names]
    kept += ["result"] * (function.result.kind == POINTER)
    return [f"heapwright_roots[{index}] = {name};" for index, name in enumerate(kept)]


def _evidence(function: Function, story: Story, names: dict[int, str]) -> list[str]:
    """A block that the function allocated is named by the first place in which it is seen."""
    tests: dict[str, None] = {}
    seen = [(None, function.result, story.result)] * (story.result is not None)
    for pointer, type, value in (*seen, *story.evidence):
        if pointer is None or pointer.block in names:
            place = "result" if pointer is None else _scalar(pointer, type, names)
            if isinstance(value, Pointer) and value.block not in names:
                names[value.block] = f"({place} - {value.offset})" if value.offset else f"({place})"
                tests[f"{place} != 0"] = None
            elif isinstance(value, int | Pointer):
                tests[f"{place} == {_value(value, type, names)}"] = None
    return list(tests)


def _spelt(type: Type) -> str:
    if type.kind == POINTER:
        return "char *"
    return f"__{'' if type.signed else 'U'}INT{min(8 * type.size, 64)}_TYPE__"


def _scalar(pointer: Pointer, type: Type, names: dict[int, str]) -> str:
    return f"*({_spelt(type)}{' ' * (type.kind != POINTER)}*)({names[pointer.block]} + {pointer.offset})"


def _value(value: object, type: Type, names: dict[int, str]) -> str:
    if isinstance(value, Pointer):
        return (
            f"(void *)({names[value.block]} + {value.offset})"
            if value.offset
            else f"(void *){names[value.block]}"
        )
    assert isinstance(value, int)
    number = str(value) if abs(value) < 1 << 62 else f"{value % (1 << 64)}u"
    return f"(void *){number}" if type.kind == POINTER else number
