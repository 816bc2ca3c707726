"""From an ACSL predicate, derives in C its Boolean function and the generator that filters by it.

Each quantifier becomes a loop over the range that its guard gives, whose invariant is the quantifier
over the part that is done. Nothing here is trusted: the text that it writes is then proved.
"""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from heapwright.forms import logic
from heapwright.forms.logic import NUMBER, TRUTH, Definition, Literal, Operation, Quantifier, Term, Variable
from heapwright.forms.types import INTEGER, POINTER
from heapwright.frontends.acsl.reader import read as read_annotations
from heapwright.frontends.acsl.rules import ONE, connect
from heapwright.frontends.c.reader import read
from heapwright.generators.catalogue import FAMILIES, LIBRARY, source_of
from heapwright.generators.notation import ATOM, Names, fresh, unfolded, unsupported, write
from heapwright.options import Options
from heapwright.result import GaveUp, Position, Rejected
from heapwright.syntax.source import read_text

_INCLUDE = re.compile(r'^#include "([\w./]+)"\n', re.MULTILINE)


def source_for(path: str, name: str, base: str, flags: tuple[str, ...]) -> tuple[str, bool]:
    """One C file with the generator that a user's file holds or describes, and whether it was derived."""
    functions = read(path, Options(flags=flags)).functions
    if not (name or base) and any(key.startswith("next_") and f.code for key, f in functions.items()):
        return standalone(read_text(path)), False
    return standalone(derive(path, name, base, flags)), True


def derive(path: str, name: str, base: str, flags: tuple[str, ...] = ()) -> str:
    """The C for a predicate in a user's file: the one so named, or else the last that fits."""
    predicate, own = _find(path, name, flags)
    base = base or ("fct" if len(predicate.parameters) == 3 else "endofct")
    text = filtering(predicate, base, read_text(path).rstrip() + "\n")
    # The user's names give way to the library's where both have one.
    library = standalone(f'#include "{base}.c"\n#include "filter.h"\n')
    for clash in (d.name for d in own if re.search(rf"\b{d.name}\b\s*[({{]", library)):
        start = text.index("\n", text.index("#include"))
        text = text[:start] + re.sub(rf"\b{clash}\b(?=\s*[({{])", f"my_{clash}", text[start:])
    return text


def derive_from_library(name: str) -> str:
    """What `library/filtered/NAME.c` holds."""
    predicate, _ = _find(os.path.join(LIBRARY, "families.h"), f"is_{name}", ())
    return _INCLUDE.sub(r'#include "../\1"\n', filtering(predicate, FAMILIES[name].base, ""))


def standalone(text: str) -> str:
    """The text with the library's files in place of their `#include`, each of them once."""
    seen: set[str] = set()

    def expand(text: str, folder: str) -> str:
        def included(match: re.Match[str]) -> str:
            path = os.path.normpath(os.path.join(folder, match[1]))
            if not path.startswith(LIBRARY) or not os.path.isfile(path):
                return match[0]
            is_new = path not in seen
            seen.add(path)
            return f"\n{expand(read_text(path), os.path.dirname(path))}\n" if is_new else ""

        return _INCLUDE.sub(included, text)

    return expand(text, LIBRARY)


def _definitions(path: str, flags: tuple[str, ...]) -> list[Definition]:
    return read_annotations(read(path, Options(flags=(f"-I{LIBRARY}", *flags)))).definitions


def _find(path: str, name: str, flags: tuple[str, ...]) -> tuple[Definition, list[Definition]]:
    own = [definition for definition in _definitions(path, flags) if definition.position.file == path]
    fitting = [definition for definition in own if _describes_arrays(definition)]
    fitting = [definition for definition in fitting if name in ("", definition.name)]
    if not fitting:
        wanted = f"`predicate {name or 'is_x'}(int *a, integer n)`, which may also take `integer k`"
        raise Rejected(Position(path), f"the file does not define {wanted}")
    return fitting[-1], own


def _describes_arrays(definition: Definition) -> bool:
    array, *sizes = [parameter.type for parameter in definition.parameters] or [NUMBER]
    is_array = array.kind == POINTER and array.target is not None and array.target.name.endswith("int")
    has_sizes = len(sizes) in (1, 2) and all(size.kind == INTEGER for size in sizes)
    return is_array and has_sizes and definition.type is TRUTH and len(definition.labels) == 1


def filtering(predicate: Definition, base: str, declarations: str) -> str:
    name = predicate.name.removeprefix("is_")
    name += "_filtered" * (name in (base, "rev"))
    has_bound = len(predicate.parameters) == 3 or FAMILIES[base].has_bound
    sizes, size_names = ("int n, int k", "n, k") if has_bound else ("int n", "n")
    names: dict[Term, str] = dict(zip(predicate.parameters, ("a", "n", "k"), strict=False))
    arguments = ", ".join(names.values())
    member = next(d for d in _definitions(source_of(base), ()) if d.name == f"is_{base}")
    known = _applications(member, dict(zip(member.parameters, ("a", "n", "k"), strict=False)))
    try:
        body = _Tester(known).function(logic.Apply(predicate, [""], list(predicate.parameters)), names)
    except GaveUp as stop:
        raise GaveUp(str(stop), predicate.position) from None
    return f"""/* The arrays of {base} that meet {predicate.name}. Written by `heapwright enumerate`. */
#define LINKAGE static
#include "{base}.c"
{declarations}
/*@ requires IS_ARRAY(a, n) && IS_MEMBER(a, SIZE_NAMES);
    assigns \\nothing;
    ensures \\result != 0 <==> {predicate.name}({arguments});
*/
static int b_{name}(const int a[], {sizes}) {{
{body}
}}

#define FILTERED {name}
#define FILTERED_SIZES {sizes}
#define FILTERED_NAMES {size_names}
#define IS_WANTED(L, a) {predicate.name}{{L}}({arguments})
#define TEST(a) b_{name}(a, {size_names})
#include "filter.h"
"""


def _applications(predicate: Definition, names: Names) -> set[str]:
    """The uses of predicates that this one asserts, itself included."""
    known = {f"{predicate.name}({', '.join(names[parameter] for parameter in predicate.parameters)})"}
    for part in logic.conjuncts(predicate.body) if predicate.body else []:
        if isinstance(part, logic.Apply):
            known |= _applications(part.definition, unfolded(part, names, False)[1])
    return known


class _Names(NamedTuple):
    """How the variables are written in C, and in annotations."""

    code: Names
    logic: Names

    def plus(self, variable: Term, code: str, annotation: str) -> _Names:
        return _Names({**self.code, variable: code}, {**self.logic, variable: annotation})


def _has_quantifier(term: Term) -> bool:
    roots = [term, *(t for d in logic.definitions_in([term]) for t in logic.defining_terms(d))]
    return any(isinstance(part, Quantifier) for root in roots for part in logic.subterms(root))


class _Tester:
    """`known` are uses of predicates that hold of every array that is tested."""

    def __init__(self, known: set[str]) -> None:
        self._known = known
        self._lines: list[str] = []
        self._depth = 1
        self._flags = 0

    def function(self, term: Term, names: Names) -> str:
        self._emit(f"return {self._value(term, _Names(names, names), True)};")
        return "\n".join(self._lines)

    def _emit(self, *lines: str) -> None:
        for line in lines:
            self._depth -= line == "}"
            self._lines.append("    " * self._depth + line)
            self._depth += line.endswith("{")

    def _flag(self, value: str) -> str:
        self._flags += 1
        self._emit(f"int holds{self._flags} = {value};")
        return f"holds{self._flags}"

    def _value(self, term: Term, names: _Names, is_outermost: bool = False) -> str:
        """Emits the loops that the formula needs, and gives a C expression that is 1 or 0."""
        if not _has_quantifier(term):
            return write(term, names.code, True)
        if isinstance(term, Quantifier):
            return self._quantifier(term, names)
        if isinstance(term, logic.Apply):
            return self._predicate(term, names, is_outermost)
        if isinstance(term, logic.At):
            return self._value(term.term, names)
        if isinstance(term, logic.Let):
            texts = write(term.value, names.code, True, ATOM), write(term.value, names.logic, False, ATOM)
            return self._value(term.body, names.plus(term.variable, *texts))
        if not isinstance(term, Operation) or term.operator not in ("!", "&&", "||", "==>", "<==>", "?:"):
            raise unsupported("a quantifier inside a number")
        return self._connective(term, names, is_outermost)

    def _predicate(self, term: logic.Apply, names: _Names, is_outermost: bool) -> str:
        use = write(term, names.logic, False)
        if use in self._known:
            return "1"
        body, code = unfolded(term, names.code, True)
        value = self._value(body, _Names(code, unfolded(term, names.logic, False)[1]), is_outermost)
        if not is_outermost:
            value = value if value.isidentifier() else self._flag(value)
            self._emit(f"//@ assert {value} != 0 <==> {use};")
        return value

    def _connective(self, term: Operation, names: _Names, is_outermost: bool) -> str:
        operator, (first, *rest) = term.operator, term.operands
        if operator == "?:":
            otherwise = Operation("==>", [Operation("!", [first], TRUTH), rest[1]], TRUTH)
            return self._value(connect("&&", [Operation("==>", [first, rest[0]], TRUTH), otherwise]), names)
        value = self._value(first, names, is_outermost and operator == "&&")
        if operator in ("!", "==>", "<==>"):
            value = f"!{value}" if value.isidentifier() else f"!({value})"
        if operator == "<==>":
            return f"{value} == !({self._value(rest[0], names)})"
        if operator == "!":
            return value
        remainder = connect("&&" if operator == "&&" else "||", rest)
        if value == "1" and operator == "&&":
            return self._value(remainder, names, is_outermost)
        flag = value if value.startswith("holds") and value.isidentifier() else self._flag(value)
        self._emit(f"if ({'' if operator == '&&' else '!'}{flag}) {{")
        self._emit(f"{flag} = {self._value(remainder, names, is_outermost and operator == '&&')};", "}")
        return flag

    def _quantifier(self, term: Quantifier, names: _Names) -> str:
        (variable, *later), (guards, body) = term.variables, _guarded(term)
        low, high = (_bound(variable, later, guards, is_upper) for is_upper in (False, True))
        rest = [guard for guard in guards if guard is not low[1] and guard is not high[1]]
        if rest:
            body = Operation("==>" if term.is_universal else "&&", [connect("&&", rest), body], TRUTH)
        body = Quantifier(term.is_universal, later, body) if later else body
        counter = fresh(variable.name, names.logic)
        inner = names.plus(variable, counter, counter)
        before = fresh(counter, inner.logic)
        renamed = {**names.logic, Variable(counter, NUMBER): counter, variable: before}
        claim = write(body if term.is_universal else Operation("!", [body], TRUTH), renamed, False, 2)
        first, beyond = (write(bound[0], names.logic, False, 7) for bound in (low, high))
        flag = self._flag(str(int(term.is_universal)))
        self._emit(
            f"/*@ loop invariant {first} <= {counter} <= \\max({first}, {beyond});",
            f"    loop invariant \\forall integer {before}; {first} <= {before} < {counter} ==> {claim};",
            f"    loop assigns {counter};",
            f"    loop variant {beyond} - {counter};",
            "*/",
        )
        start, end = (write(bound[0], names.code, True, 6) for bound in (low, high))
        self._emit(f"for (long long {counter} = {start}; {counter} < {end}; {counter}++) {{")
        value = self._value(body, inner)
        value = value if not term.is_universal else f"!{value}" if value.isidentifier() else f"!({value})"
        self._emit(f"if ({value}) {{", f"{flag} = {int(not term.is_universal)};", "break;", "}", "}")
        return flag


def _guarded(term: Quantifier) -> tuple[list[Term], Term]:
    """The conjuncts that restrict its variables, and what is claimed under them."""
    if not term.is_universal:
        *guards, last = logic.conjuncts(term.body)
        return ([*guards, last], Literal(1, TRUTH)) if _as_order(last) and len(guards) < 2 else (guards, last)
    guards, body = [], term.body
    while isinstance(body, Operation) and body.operator == "==>":
        guards, body = guards + logic.conjuncts(body.operands[0]), body.operands[1]
    return guards, body


def _as_order(guard: Term) -> tuple[Term, Term, bool] | None:
    """The lesser side, the greater side, and whether they differ."""
    if not isinstance(guard, Operation) or guard.operator not in ("<", "<=", ">", ">="):
        return None
    left, right = guard.operands
    return (
        (left, right, guard.operator == "<")
        if "<" in guard.operator
        else (right, left, guard.operator == ">")
    )


def _bound(
    variable: Variable, later: list[Variable], guards: list[Term], is_upper: bool
) -> tuple[Term, Term | None]:
    """The first value, or the one beyond the last; and the guard that says just this, if there is one."""
    chain: list[Term] = [variable]
    for link in chain:
        for guard in guards:
            order = _as_order(guard)
            if order is None or order[not is_upper] is not link:
                continue
            other = order[1] if is_upper else order[0]
            if other in later and other not in chain:
                chain.append(other)
            elif not any(part is variable or part in later for part in logic.subterms(other)):
                bound = other if order[2] == is_upper else Operation("+", [other, ONE], NUMBER)
                return bound, guard if link is variable else None
    side = "upper" if is_upper else "lower"
    raise unsupported(
        f"the variable `{variable.name}`, to which no guard gives a{'n' * is_upper} {side} bound"
    )
