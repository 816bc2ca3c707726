"""The verdict on each check, and what the checks of a function add up to.

A check is a place where a fault could be: an access, a `free`, an assertion, a call of the library, and in
each function that holds pointers, a leak. A function owns its own checks and those of the static functions
that it calls. Its call of any other function is one check, which is proved only if that function is.
"""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.analysis.open_checks import Doubt, Place
from heapwright.analysis.reach import Reach
from heapwright.forms import commands
from heapwright.forms.commands import Access, Call, Command
from heapwright.forms.expressions import FunctionAddress, Global, Register
from heapwright.forms.flow import components
from heapwright.forms.program import Function, Program
from heapwright.forms.types import FUNCTION, POINTER, Type
from heapwright.records import NamedTuple
from heapwright.result import OpenCheck, Part, Position, Result, Verdict, worst
from heapwright.syntax.source import Quoter

_NAMES = {"invalid-deref": "dereference", "invalid-free": "free"}
#: The clause of a deductive proof that covers all checks of a kind.
_CLAUSES = {
    "invalid-deref": "memory accesses",
    "invalid-free": "memory accesses",
    "arithmetic": "arithmetic",
    "assertion": "assertions in the code",
}
_HINTS = {
    "null": "a test for NULL, or an `assert` that it is not, shows where the pointer may become NULL",
    "bounds": "a test of the index or the size just before the access may settle it",
    "no-body": "pass the file that defines it, give it a contract, or use --assume-externals",
    "unmodelled": "in a small function of its own, this costs only the checks that depend on it",
}


class _Check(NamedTuple):
    position: Position
    kind: str  #: the id of its fault, or `call`


def _kind(program: Program, command: Command) -> str:
    """Empty for a command that cannot fault."""
    if isinstance(command, commands.Fail):
        return command.id
    if isinstance(command, Call):
        callee = _callee(program, command)
        return "" if callee is not None and is_inner(callee) else "call"
    if isinstance(command, commands.Bulk | commands.Intrinsic | commands.Unmodelled):
        return "call"
    if isinstance(command, Access) and program.checks.memory and not _is_in_variable(command):
        return "invalid-deref"
    return "invalid-free" if isinstance(command, commands.Free) and program.checks.memory else ""


def _is_in_variable(access: Access) -> bool:
    base = access.address
    if isinstance(base, Global):
        whole = None if base.is_constant and isinstance(access, commands.Store) else base.content
    else:
        whole = base.type.target if isinstance(base, Register) and base.in_memory else None
    return whole is not None and 0 <= access.offset <= whole.size - access.type.size


def _callee(program: Program, command: Command) -> Function | None:
    if isinstance(command, Call) and isinstance(command.callee, FunctionAddress):
        return program.functions.get(command.callee.name)
    return None


def _stands_for_body(command: Command | None, function: Function) -> bool:
    """The analysis sees a recursion without end as one fault, and not what its first levels do."""
    is_overflow = isinstance(command, commands.Fail) and command.id == "stack-overflow"
    return is_overflow and command not in function.code


def _is_function(type: Type | None) -> bool:
    return type is not None and type.kind == FUNCTION


def is_inner(function: Function) -> bool:
    """Whether its checks count as its callers'. A contract stands in for the body."""
    return function.is_static and bool(function.code) and not function.is_model and not function.annotations


class _Ledger:
    """Numbers the checks. A set of them is a bit mask, so that a long chain of calls costs little."""

    def __init__(self, program: Program, roots: list[str]) -> None:
        self.program = program
        self._reach = Reach(program)
        self._addressed: set[str] | None = None
        self._called_back: dict[str, set[str]] = {}
        reached = self._reach.of(roots).functions
        self.functions = {
            n: f for n, f in program.functions.items() if n in reached and f.code and not f.is_model
        }
        self.numbers: dict[_Check, int] = {}
        self.own = dict.fromkeys(self.functions, 0)
        self.open: dict[int, OpenCheck] = {}
        self.quoter = Quoter()
        self._may_leak = program.checks.leaks or program.checks.cleanup
        for function in self.functions.values():
            for check in self.checks_in(function):
                self.number(function.name, check)

    def checks_in(self, function: Function) -> Iterator[_Check]:
        for command in function.code:
            if kind := _kind(self.program, command):
                yield _Check(command.position, kind)
        if self._may_leak and any(r.type.kind == POINTER and not r.in_memory for r in function.registers):
            yield _Check(function.position, "leak")

    def number(self, name: str, check: _Check) -> int:
        number = self.numbers.setdefault(check, len(self.numbers))
        self.own[name] |= 1 << number
        return number

    def leave_open(self, name: str, check: _Check, doubt: Doubt) -> None:
        if (number := self.number(name, check)) not in self.open or doubt.is_own:
            message = doubt.message.replace("{}", self.quoter.quoted(doubt.position), 1)
            self.open[number] = OpenCheck(doubt.position, doubt.cause, message, _HINTS.get(doubt.cause, ""))

    def doubt(self, place: Place, doubt: Doubt) -> None:
        name, command = place
        if name not in self.functions:
            return
        check = _Check(self.functions[name].position, "leak")
        if command is not None:
            check = _Check(command.position, _kind(self.program, command))
        is_leak = command is None and (doubt.cause != "unchecked" or not self.own[name])
        is_endless = _stands_for_body(command, self.functions[name])
        if doubt.is_own or check in self.numbers or is_leak or is_endless:
            self.leave_open(name, check, doubt)
        if is_endless:
            for each in sorted(
                {name, *self._reach.after(self.functions[name], 0)[1]} & self.functions.keys()
            ):
                self.doubt_all(each, f"not checked, as `{name}` recurses without end")

    def doubt_all(self, name: str, why: str = "not proved, as the program is not") -> None:
        function = self.functions[name]
        for check in [*self.checks_in(function)] or [_Check(function.position, "leak")]:
            text = ("leaks were " if check.kind == "leak" else "{} was ") + why
            self.leave_open(name, check, Doubt(check.position, "unproved", text, False))

    def owned(self) -> dict[str, int]:
        """Adds the checks of static callees, and leaves open each call of a function that is not proved."""
        calls = {name: list(self._calls(function)) for name, function in self.functions.items()}
        graph = {name: {callee.name for _, callee in each} for name, each in calls.items()}
        unproved = self._unproved(graph)
        for name, each in calls.items():
            for command, callee in each:
                if callee.name in unproved and _kind(self.program, command):
                    message = f"`{callee.name.rstrip(chr(39))}` is not proved"
                    doubt = Doubt(command.position, "call", message, False)
                    self.leave_open(name, _Check(command.position, "call"), doubt)
        inner = {
            name: {callee.name for command, callee in each if not _kind(self.program, command)}
            for name, each in calls.items()
        }
        owned: dict[str, int] = {}
        for names in components(inner):
            mask = 0
            for name in names:
                mask |= self.own[name]
                for callee_name in inner[name]:
                    mask |= owned.get(callee_name, 0)
            owned.update(dict.fromkeys(names, mask))
        return owned

    def serving(self, names: set[str]) -> set[str]:
        """The static functions that only these call, directly or through other such functions."""
        inner = {name for name, f in self.functions.items() if is_inner(f)} - self._any_addressed()
        others = self.functions.keys() - inner - names
        waiting = list(others)
        for name in waiting:
            reached = inner.intersection(callee.name for _, callee in self._calls(self.functions[name]))
            inner -= reached
            waiting += reached
        return inner

    def _calls(self, function: Function) -> Iterator[tuple[Command, Function]]:
        """A call through a pointer, or one that hands on a function, may run any that is addressed."""
        for command in function.code:
            if not isinstance(command, Call):
                continue
            callee = _callee(self.program, command)
            if callee is not None and callee.name in self.functions:
                yield command, callee
            elif callee is None or any(_is_function(argument.type.target) for argument in command.arguments):
                yield from ((command, self.functions[name]) for name in sorted(self._any_addressed()))
            elif callee.is_model:
                yield from ((command, self.functions[name]) for name in sorted(self._run_by(callee)))

    def _any_addressed(self) -> set[str]:
        if self._addressed is None:
            self._addressed = self._reach.addressed() & self.functions.keys()
        return self._addressed

    def _run_by(self, model: Function) -> set[str]:
        """The user's functions that a model runs unasked, as `exit` does destructors and handlers."""
        if model.name not in self._called_back:
            named = self.functions.keys() & self._reach.of([model.name]).functions
            is_indirect = self._reach.calls_through_pointer(model.name)
            self._called_back[model.name] = named | self._any_addressed() if is_indirect else named
        return self._called_back[model.name]

    def _unproved(self, graph: dict[str, set[str]]) -> set[str]:
        unproved: set[str] = set()
        open = self.open_mask()
        for names in components(graph) if open else []:
            if any(self.own[name] & open or not unproved.isdisjoint(graph[name]) for name in names):
                unproved.update(names)
        return unproved

    def open_mask(self) -> int:
        return sum(1 << number for number in self.open)

    def listed(self, mask: int) -> tuple[OpenCheck, ...]:
        return tuple(sorted(check for number, check in self.open.items() if mask >> number & 1))


def with_functions(program: Program, result: Result, doubts: dict[Place, Doubt] | None) -> Result:
    """The result of a `main`, with each function that it reaches. Without `doubts`, all share its fate."""
    start = Reach(program).directly(program.initialiser).functions
    ledger = _Ledger(program, [program.entry, *start])
    if doubts is not None:
        for place, doubt in doubts.items():
            ledger.doubt(place, doubt)
    elif result.verdict != "proved":
        for name in ledger.functions:
            ledger.doubt_all(name)
    refuted = _blame(ledger, result)
    owned = ledger.owned()
    masks: dict[Position, int] = {}  # A function that is lowered twice counts once.
    for name, function in ledger.functions.items():
        masks[function.position] = masks.get(function.position, 0) | owned[name]
    parts, open = {}, ledger.open_mask()
    for name, function in ledger.functions.items():
        mask = masks[function.position]
        verdict: Verdict = (
            "refuted" if function.position in refuted else "unknown" if mask & open else "proved"
        )
        listed = ledger.listed(mask) if mask & open else ()
        parts[function.position] = Part(
            name.rstrip("'"), verdict, function.position, "", (), mask.bit_count(), listed, True
        )
    return result._replace(functions=tuple(parts[position] for position in sorted(parts)))


def spared_by(program: Program, refutation: Result) -> set[str]:
    """The functions that may still be proved: they neither have the fault nor call one that has."""
    spared = {p.position for p in with_functions(program, refutation, {}).functions if p.verdict == "proved"}
    return {name for name, function in program.functions.items() if function.position in spared}


def _blame(ledger: _Ledger, result: Result) -> set[Position]:
    """The functions in which the findings lie. Each finding is an open check there too."""
    blamed = set()
    for finding in result.findings:
        at = finding.position
        before = [
            f for f in ledger.functions.values() if f.position.file == at.file and f.position[:3] <= at[:3]
        ]
        exact = [f for f in ledger.functions.values() if any(command.position == at for command in f.code)]
        for function in exact or sorted(before, key=lambda function: function.position)[-1:]:
            blamed.add(function.position)
            same = (check for check in ledger.checks_in(function) if check.position == at)
            check = _Check(function.position, "leak") if finding.id == "leak" else next(same, _Check(at, ""))
            ledger.leave_open(function.name, check, Doubt(at, finding.id, finding.message, True))
    return blamed


class Tally:
    """For the functions of a library, each of which has doubts of its own."""

    def __init__(self, program: Program, names: list[str]) -> None:
        self._ledger = _Ledger(program, names)
        self._owned = self._ledger.owned()
        self._checks = list(self._ledger.numbers)

    def _own(self, name: str) -> list[_Check]:
        mask = self._owned.get(name, 0)
        return [self._checks[number] for number in range(mask.bit_length()) if mask >> number & 1]

    def all_open(self, part: Part) -> Part:
        message = f"not proved, as `{part.name}` is not"
        own = self._own(part.name) or [_Check(part.position, "leak")]
        return part._replace(
            checks=len(own), open=tuple(sorted(OpenCheck(c.position, "unproved", message) for c in own))
        )

    def with_open(self, part: Part, doubts: dict[Place, Doubt]) -> Part:
        """A doubt in a callee that has checks of its own is one in each call that may lead there."""
        ledger, own = self._ledger, set(self._own(part.name))
        found: dict[_Check, Doubt] = {}
        for (name, command), doubt in doubts.items():
            if name not in ledger.program.functions:
                continue  # It is the client's.
            function = ledger.program.functions[name]
            check = _Check(function.position, "leak")
            if command is not None:
                check = _Check(command.position, _kind(ledger.program, command))
            if name != part.name and not (
                is_inner(function) and ledger.own.get(name, 0) & self._owned[part.name]
            ):
                found |= {
                    call: doubt._replace(position=call.position)
                    for call in own
                    if doubt.is_own and call.kind == "call" and call not in found
                }
            elif (doubt.is_own or check in own) and (doubt.is_own or check not in found):
                found[check] = doubt
        if doubts and not found:
            found[_Check(part.position, "leak")] = next(iter(doubts.values()))
        open = [
            OpenCheck(
                each.position,
                each.cause,
                each.message.replace("{}", ledger.quoter.quoted(each.position), 1),
                _HINTS.get(each.cause, ""),
            )
            for each in found.values()
        ]
        return part._replace(checks=len(own | found.keys()), open=tuple(sorted(open)))


def with_counts(program: Program, result: Result) -> Result:
    """For functions that were each checked by themselves, and so have all their checks proved, or none."""
    ledger = _Ledger(program, [part.name for part in result.functions if part.checks is None])
    owned, parts = ledger.owned(), []
    checks = list(ledger.numbers)
    for part in result.functions:
        if part.name in owned and part.checks is None:
            own = [check for number, check in enumerate(checks) if owned[part.name] >> number & 1]
            message = f"not proved, as `{part.name}` is not"
            open = [OpenCheck(check.position, "unproved", message) for check in own if not _is_safe(part)]
            part = part._replace(checks=len(own), open=tuple(sorted(open)))
        parts.append(part)
    return result._replace(functions=tuple(parts))


def _is_safe(part: Part) -> bool:
    """The clauses of a function that is unknown may rest on a guessed contract."""
    safety = any(clause.name == "safety" and clause.verdict == "proved" for clause in part.clauses)
    return part.verdict == "proved" or (safety and part.verdict == "refuted")


def checks_of(program: Program, result: Result) -> tuple[Part, ...]:
    """The dereferences, frees and assertions in the input's own file: one for each kind on a line."""
    listed = {part.position: part for part in result.functions if part.checks is not None}
    open = {check.position for part in listed.values() for check in part.open}
    is_all_safe = not open and all(map(_is_safe, listed.values()))
    faults = {(finding.id, *finding.position[:2]) for finding in result.findings}
    ledger = _Ledger(program, [name for name, f in program.functions.items() if f.position in listed])
    found: dict[tuple[str, int], Part] = {}
    served = ledger.serving({name for name, f in ledger.functions.items() if f.position in listed})
    for name, function in ledger.functions.items():
        part = listed.get(function.position)
        is_judged = part is not None or name in served or (is_all_safe and not function.annotations)
        proved = {each.name for each in part.firm_clauses if each.verdict == "proved"} if part else set()
        for at, kind in ledger.checks_in(function):
            if kind not in ("call", "leak") and at.file == program.file:
                is_proved = (is_judged and at not in open) or _CLAUSES.get(kind) in proved
                verdict: Verdict = "proved" if is_proved else "unknown"
                verdict = result.verdict if (kind, *at[:2]) in faults else verdict
                earlier = found.get((kind, at.line), Part("", "proved", at))
                found[kind, at.line] = Part(_NAMES.get(kind, kind), worst([earlier.verdict, verdict]), at)
    return tuple(sorted(found.values(), key=lambda part: part.position))
