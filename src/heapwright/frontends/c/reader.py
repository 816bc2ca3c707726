"""Reads a C file, and what it needs of other files, into a heap program."""

from __future__ import annotations

import re

from heapwright.forms.commands import Input, Return, Unmodelled
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.program import Program
from heapwright.forms.types import NOTHING
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.clang import Cursor
from heapwright.frontends.c.functions import FunctionLowering
from heapwright.frontends.c.linker import Definition, Linker, Pending
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.statements import StatementLowering
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.unit import Unit
from heapwright.frontends.rules import rules_for
from heapwright.options import Options
from heapwright.result import Position, Rejected

DEEPEST_NESTING = 2000


def read(path: str, options: Options, text: str | None = None) -> Program:
    """Holds what `main` reaches or, in a library or beside contracts, every function of the file.

    `text` stands for the file, if it is given.
    """
    rules = rules_for(options)
    linker = Linker(path, options, rules, text)
    program, unit = linker.program, linker.primary
    program.entry = rules.entry
    notes = linker.annotations(unit)
    names = [rules.entry]
    if rules.entry not in unit.functions or (notes and text is None) or options.function or options.entry:
        names = [name for name, cursor in unit.functions.items() if unit.name_position(cursor).file == path]
        names += [name for name in notes.contracts if name in unit.functions] if notes else []
    if not names and not (notes and notes.outer):
        cause = "defines no function" if unit.texts[path].strip() else "is empty"
        raise Rejected(Position(path, 1, 1), f"the file {cause}")
    for name in names:
        linker.function(name, Definition(unit, unit.functions[name]), False)
    if rules.entry not in unit.functions and not notes and options.link:
        _add_offered(linker)
    _lower_all(linker)
    linker.models.errno.connect(program)
    units = [unit for unit in (*linker.units.values(), *linker.models.units.values()) if unit is not None]
    program.sources = sorted({name for unit in units for name in unit.files.values()} - {path})
    program.headers = sorted({name for unit in units for name in unit.texts if name != unit.path})
    return program


def _add_offered(linker: Linker) -> None:
    """The other functions of the library's own header, which its clients may need."""
    unit = linker.primary
    prototypes = [
        c
        for c in unit.declarations
        if c.kind == tree.FUNCTION_DECLARATION and not clang.in_system_header(clang.location(c))
    ]
    places = [(clang.text(clang.spelling(cursor)), unit.name_position(cursor).file) for cursor in prototypes]
    own_headers = {file for name, file in places if name in unit.functions}
    for name in dict.fromkeys(
        name for name, file in places if file in own_headers and name not in unit.functions
    ):
        found = linker.definitions(unit, name, False)
        if len(found) == 1:
            linker.program.functions[linker.function(name, found[0], False)].is_offered = True


def _lower_all(linker: Linker) -> None:
    start = StatementLowering(linker.program.initialiser, linker, linker.primary, False)
    constructors: dict[Unit, list[tuple[FunctionAddress, Node]]] = {}

    def use(unit: Unit) -> None:
        if unit not in constructors:
            constructors[unit] = _constructors(start, unit)

    use(linker.primary)
    while linker.pending or linker.uninitialised:
        if linker.pending:
            use(linker.pending[0].unit)
            _lower_function(linker, linker.pending.pop(0))
            continue
        variable, (start.unit, cursor) = linker.uninitialised.pop()
        use(start.unit)
        if clang.initialiser(cursor).kind >= tree.UNEXPOSED:
            start.variables.update(linker.static_locals)
            start.initialise(
                Place(variable.content, variable), _tree(start.unit, cursor)[0].children[-1], True
            )
    calls = [(unit, *call) for unit, own in constructors.items() for call in own]
    if len(calls) > 1:
        linker.assume("constructor functions run in the order in which they are declared")
    for unit, callee, node in calls:
        start.unit = unit
        start.invoke(callee, [], NOTHING, node)
    start.end(Return(None), start.function.position)
    start.finish()


def _constructors(start: StatementLowering, unit: Unit) -> list[tuple[FunctionAddress, Node]]:
    """The attribute may stand on any declaration of a function."""
    found = {}
    is_marked = any("structor" in text for text in unit.texts.values())
    for cursor in unit.declarations if is_marked else ():
        name = clang.text(clang.spelling(cursor)) if cursor.kind == tree.FUNCTION_DECLARATION else ""
        if name in unit.functions and clang.has_attributes(cursor):
            attribute = re.search(
                r"\(\((constructor|destructor)\b(\(\d+)?", clang.pretty(cursor).split("{")[0]
            )
            if attribute and (attribute[1] == "destructor" or attribute[2] not in (None, "(65535")):
                what = "a destructor function" if attribute[1] == "destructor" else "a constructor's priority"
                start.end(Unmodelled(f"{what} is not modelled"), unit.name_position(cursor))
            elif attribute:
                key = start.linker.function(name, Definition(unit, unit.functions[name]), False)
                found[name] = (FunctionAddress(key, start.types.pointer_to(NOTHING)), Node(cursor))
    return list(found.values())


def _tree(unit: Unit, cursor: Cursor) -> list[Node]:
    nodes, depth = tree.read_tree(cursor)
    if depth > DEEPEST_NESTING:
        raise Rejected(unit.name_position(cursor), f"nesting is deeper than the limit of {DEEPEST_NESTING}")
    return nodes


def _lower_function(linker: Linker, pending: Pending) -> None:
    function, unit, cursor, checks_overflow = pending
    nodes = _tree(unit, cursor)
    lowering = FunctionLowering(function, linker, unit, checks_overflow)
    lowering.declare_parameters(nodes)
    for register in function.parameters if linker.is_entry(unit, function.name) else ():
        lowering.emit(Input(register, ""), function.position)
    lowering.store_parameters()
    if notes := linker.annotations(unit):
        notes.attach_contract(nodes[0].name, function)
    if clang.is_definition(cursor):
        body = next(part for part in nodes[0].children if part.kind == tree.BLOCK)
        lowering.block(body, False, True)
        lowering.finish()
