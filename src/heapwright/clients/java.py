"""Checks a class without contracts against its most general client, which is generated as Java.

The client makes one object and calls its public methods in any order, any number of times. That reaches
every state only if the class hands out none of its own objects and keeps none in static fields, so any
other class is left to guessed contracts. A fault may be misuse, such as a pop from an empty stack: it is
reported, runs that meet it are cut off, and the check starts again.
"""

from __future__ import annotations

import os

from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.forms.commands import Access, Branch, Command, Fail, Stop
from heapwright.forms.flow import call_graph, reachable_functions
from heapwright.forms.program import Function, Program
from heapwright.frontends.java.declarations import CONSTRUCTOR, Class, JavaType, Method
from heapwright.frontends.java.linker import Linker
from heapwright.frontends.java.nodes import descendants, type_parameters
from heapwright.frontends.java.reader import link
from heapwright.frontends.java.values import compare
from heapwright.options import Options
from heapwright.result import Finding, Part, Position, Result, worst
from heapwright.verify.portfolio import Portfolio
from heapwright.verify.provers import PARTIAL_CORRECTNESS

_HEAD = """class HeapwrightClient {
    static class Item implements Comparable<Item>, $Many {
        public void standsForMany() {}
        public int compareTo(Item other) { return Verifier.nondetInt(); }
        public boolean equals(Object other) { return Verifier.nondetBoolean(); }
    }
    public static void main(String[] args) {
        Item item = new Item();"""
#: More calls than this are spread over helpers, as an engine pays for each variable of a frame at each step.
_LONGEST_CHOICE = 16
_ASSUMPTIONS = (
    "a client uses an object only through its methods, and catches no exception",
    "elements are not null; their `equals` and `compareTo` give any answer and leave the container alone",
)


def check_with_client(library: Linker, options: Options, budget: Budget) -> Result | None:
    """None if the client would not cover all uses of the file."""
    methods = [method for method, function in library.functions.items() if function.is_public]
    if not methods or not _is_sealed(library, methods):
        return None
    lines, calls = _client(library, methods)
    path = library.program.file
    own = options._replace(link=(path, *options.link))
    client = link(os.path.join(os.path.dirname(path), "<client>"), own, "\n".join(lines))
    if client.demands.compares_objects or not all(
        m.owner.name in map(_name, client.classes) for m in methods
    ):
        return None  # One item cannot stand for all if the class tells them apart.
    results = map(library.types.result, methods)
    if client.demands.hides_objects and any(_is_element(library, t) and not t.variable for t in results):
        return None  # What the class hands out, a client could use or pass back.
    return _Check(library, client, calls, own, budget).settle(methods)


def _name(cls: Class) -> str:
    return cls.name if cls.outer is None else ""


def _is_sealed(library: Linker, methods: list[Method]) -> bool:
    types, cls = library.types, methods[0].owner
    users = [other for other in library.classes if not other.unit.is_model]
    has_state = any(
        field.is_static and ("final" not in field.modifiers or types.of_field(field).is_reference)
        for other in users
        for field in other.fields.values()
    )
    inspects = any(
        node.type == "instanceof_expression"
        for unit in types.loader.units.values()
        for node in descendants(unit.root)
    )
    # A string that a method gives out holds none of the class's objects.
    results = [type for type in map(types.result, methods) if type.cls is not types.string]
    signatures = [*results, *(type for method in methods for type in types.parameters(method))]
    return (
        cls.outer is None
        and cls.is_concrete
        and not (has_state or inspects or cls.is_enum)
        and library.families[cls] == [cls]
        and all("private" in field.modifiers or field.is_static for field in cls.fields.values())
        and all(method.owner is cls and not method.is_static for method in methods)
        and all(not type.is_reference or _is_element(library, type) for type in signatures)
        and all(_is_element(library, argument) for argument in types.own_type(cls).arguments)
        and any("private" not in constructor.modifiers for constructor in cls.constructors)
    )


def _is_element(library: Linker, type: JavaType) -> bool:
    cls = type.cls
    return cls is library.types.object or bool(cls and cls.unit.is_model and cls.name == "Comparable")


def _client(library: Linker, methods: list[Method]) -> tuple[list[str], dict[int, Method]]:
    """Its lines, and the method that each numbered line calls."""
    cls, package = methods[0].owner, library.primary.package
    count = len(type_parameters(cls.node))
    type = cls.name + f"<{', '.join(['Item'] * count)}>" * bool(count)
    lines = [f"package {package};" * bool(package), *_HEAD.splitlines(), f"        {type} subject;"]
    calls: dict[int, Method] = {}

    helpers: list[list[Method]] = []

    def choose(among: list[Method], indent: str) -> None:
        if len(among) > _LONGEST_CHOICE and among[0].name != CONSTRUCTOR:
            first, second = (f"part{len(helpers) + half}(subject, item);" for half in range(2))
            lines.append(f"{indent}if (Verifier.nondetBoolean()) {first} else {second}")
            helpers.extend((among[: len(among) // 2], among[len(among) // 2 :]))
            return
        for method in among:
            arguments = ", ".join(map(_argument, library.types.parameters(method)))
            callee = f"subject = new {type}" if method.name == CONSTRUCTOR else f"subject.{method.name}"
            test = "if (Verifier.nondetBoolean()) " * (method is not among[-1])
            lines.append(f"{indent}{'else ' * (method is not among[0])}{test}{callee}({arguments});")
            calls[len(lines)] = method

    choose(
        [constructor for constructor in cls.constructors if "private" not in constructor.modifiers], " " * 8
    )
    lines.append("        while (Verifier.nondetBoolean()) {")
    choose([method for method in methods if method.name != CONSTRUCTOR], " " * 12)
    lines += ["        }", "    }"]
    for number, among in enumerate(helpers):
        lines.append(f"    static void part{number}({type} subject, Item item) {{")
        choose(among, " " * 8)
        lines.append("    }")
    return [*lines, "}"], calls


def _argument(type: JavaType) -> str:
    if type.is_reference:
        return "item"
    return f"Verifier.nondet{repr(type).title()}()"


class _Check:
    def __init__(
        self, library: Linker, client: Linker, calls: dict[int, Method], options: Options, budget: Budget
    ) -> None:
        self._library = library
        self._client = client
        self._calls = calls
        self._options = options
        self._budget = budget
        self._findings: list[Finding] = []
        self._parts: dict[Method, Part] = {}
        self._artefacts: tuple[tuple[str, str], ...] = ()

    def settle(self, methods: list[Method]) -> Result:
        program = self._client.program
        while True:
            portfolio = Portfolio(
                Task(program, program.functions[program.entry], self._options), self._budget
            )
            result = portfolio.settle()
            if portfolio.counterexample is None:
                break
            finding = portfolio.counterexample.finding
            if self._options.reproducer and not self._artefacts:
                from heapwright.reproducers.java import assemble

                text = assemble(self._client, "HeapwrightClient.main(null);", portfolio.counterexample)
                self._artefacts = ((self._options.reproducer, text),)
            holders = _cut_off(program, finding.position)
            if all(finding.position != earlier.position for earlier in self._findings):
                self._blame(finding, holders, methods)
            if not holders:
                result = Result("", "unknown", reason="not checked past that fault", stats=result.stats)
                break
        if result.verdict == "failed":  # Every run has been cut off.
            result = Result("", "unknown", reason="no client gets past that fault", stats=result.stats)
        parts = tuple(self._parts.get(m) or self._part(m, result) for m in methods)
        has_proof = any(part.verdict == "proved" for part in parts)
        assumptions = (*_ASSUMPTIONS, *program.assumptions, *result.assumptions, PARTIAL_CORRECTNESS)
        return result._replace(
            verdict="refuted"
            if self._findings and self._options.strict_api
            else worst([part.verdict for part in parts]),
            findings=tuple(self._findings),
            functions=parts,
            reason=next((f"`{p.name}`: {p.reason}" for p in parts if p.verdict == "unknown"), ""),
            assumptions=assumptions * has_proof,
            artefacts=self._artefacts,
            sources=tuple(self._library.program.sources),
        )

    def _part(self, method: Method, result: Result) -> Part:
        function = self._library.functions[method]
        return Part(function.name, result.verdict, function.position, result.reason)

    def _blame(self, finding: Finding, holders: set[str], methods: list[Method]) -> None:
        """No method that may reach the fault is proved, and the one that did may be refuted."""
        client = self._client.program
        lines = [step.position.line for step in finding.trace if step.position.file == client.file]
        called = [self._calls[line] for line in lines if line in self._calls]
        is_strict = self._options.strict_api
        notes: tuple[str, ...] = (
            (f"a client that shows it ends with a call of `{called[-1].name}`",) if called else ()
        )
        notes += ("if that is misuse, say so in a `requires`; --strict-api makes it a fault",) * (
            not is_strict
        )
        trace = tuple(step for step in finding.trace if "Verifier.nondet" not in step.text)
        id = finding.id if is_strict else "needs-precondition"
        self._findings.append(finding._replace(id=id, notes=notes, trace=trace))
        graph = call_graph(client)
        by_place = {
            function.position[1:3]: function for function in _own_functions(self._client, self._library)
        }
        for method in methods:
            twin = by_place[self._library.functions[method].position[1:3]]
            if method in called[-1:] and is_strict:
                self._parts[method] = self._part(method, Result("", "refuted"))
            elif method in called[-1:] or holders & {twin.name, *reachable_functions(graph, twin.name)}:
                reason = f"it needs a precondition against the fault at line {finding.position.line}"
                self._parts.setdefault(method, self._part(method, Result("", "unknown", reason=reason)))


def _own_functions(client: Linker, library: Linker) -> list[Function]:
    name = os.path.basename(library.program.file)
    return [f for f in client.functions.values() if os.path.basename(f.position.file) == name]


def _cut_off(program: Program, position: Position) -> set[str]:
    """Runs that fault at this position no longer count. Returns the functions that were changed."""
    changed = set()
    for function in program.functions.values():
        code = function.code
        for index, command in enumerate(code[:]):
            if command.position == position and isinstance(command, Fail):
                code[index] = _at(Stop("assume"), position)
            elif (
                command.position == position and isinstance(command, Access) and not _is_guarded(code, index)
            ):
                guard = Branch(compare("==", command.address, 0))
                guard.next, guard.otherwise = len(code), len(code) + 1
                code[index] = _at(guard, position)
                code += [_at(Stop("assume"), position), command]
            else:
                continue
            changed.add(function.name)
    return changed


def _is_guarded(code: list[Command], index: int) -> bool:
    return isinstance(code[index - 1], Stop) and code[index - 1].position == code[index].position


def _at(command: Command, position: Position) -> Command:
    command.position = position
    return command
