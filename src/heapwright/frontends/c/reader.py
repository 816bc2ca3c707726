"""Reads a C file, and what it needs of other files, into a heap program."""

from __future__ import annotations

from heapwright.forms.commands import Unmodelled
from heapwright.forms.program import Program
from heapwright.forms.types import Field
from heapwright.frontends.c import attributes, bounds, clang, promises, streams, tree
from heapwright.frontends.c.functions import FunctionLowering
from heapwright.frontends.c.lifetime import Lifetime, take_arguments
from heapwright.frontends.c.linker import Linker, Pending
from heapwright.frontends.c.mentions import note_mentions
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.statements import StatementLowering
from heapwright.frontends.c.symbols import Definition
from heapwright.frontends.c.tree import Node
from heapwright.frontends.rules import rules_for
from heapwright.options import Options
from heapwright.result import Position, Rejected

DEEPEST_NESTING = 2000


def read(path: str, options: Options, text: str | None = None) -> Program:
    """Holds what `main` reaches or, in a library or beside contracts, every function of the file.

    `text` stands for the file, if it is given.
    """
    linker = Linker(path, options, rules_for(options), text)
    program = linker.program
    program.entry = linker.rules.entry
    if not linker.primary.texts[path].strip():
        raise Rejected(Position(path, 1, 1), "the file is empty")
    _add_roots(linker, text is None)
    _lower_all(linker)
    for unit in linker.used:
        linker.note_compiler(unit)
    for unit in linker.resolver.units:
        if unit.rejection is not None:
            linker.assume(f"{unit.path}, which does not parse, is no part of this program")
    # What a callee does to `errno` counts for the order. The indices in a group must stay until that is done.
    linker.models.errno.connect(program, [f for f in program.functions.values() if f not in linker.groups])
    if linker.groups:
        from heapwright.frontends.c.interleaving import cover_all_orders

        cover_all_orders(program, linker.groups, _is_open(program, options))
    if linker.retyped and not _is_open(program, options):
        from heapwright.frontends.c import indirect_calls

        indirect_calls.check(linker)
    promises.check(linker)
    linker.models.errno.connect(program, list(linker.groups))
    bounds.drop_idle_conversions(program)
    if not program.checks.is_competition:
        note_mentions(linker)
    if options.reproducer:
        from heapwright.frontends.c.linkage import linked_files

        program.linkage = linked_files(linker)
    units = [*linker.resolver.parsed, *linker.models.units.values()]
    program.sources = sorted({name for unit in units for name in unit.files.values()} - {path})
    units = [*linker.used, *linker.models.units.values()]
    program.headers = sorted({name for unit in units for name in unit.texts if name != unit.path})
    return program


def _is_open(program: Program, options: Options) -> bool:
    has_contracts = program.annotations or any(
        function.annotations for function in program.functions.values()
    )
    return bool(has_contracts or options.function or program.entry not in program.functions)


def _add_roots(linker: Linker, is_input: bool) -> None:
    unit, options, entry = linker.primary, linker.options, linker.rules.entry
    notes = linker.annotations(unit)
    names = [entry]
    if entry not in unit.functions or (notes and is_input) or options.function or options.entry:
        names = [name for name, c in unit.functions.items() if unit.name_position(c).file == unit.path]
        names += [name for name in notes.contracts if name in unit.functions] if notes else []
    for name in names:
        linker.function(name, Definition(unit, unit.functions[name]), False, _is_entry(linker, name))
    if entry not in unit.functions and not (notes and (notes.contracts or notes.outer)) and options.link:
        for declaration in linker.resolver.symbols(unit).offered():
            found = linker.resolver.resolve(unit, declaration)
            if found.definition is not None and not found.problem:
                key = linker.function(found.definition.name, found.definition, False)
                linker.program.functions[key].is_offered = True


def _is_entry(linker: Linker, name: str) -> bool:
    if not linker.options.entry:
        return name == linker.rules.entry
    from fnmatch import fnmatchcase

    return fnmatchcase(name, linker.options.entry)


def _lower_all(linker: Linker) -> None:
    start = StatementLowering(linker.program.initialiser, linker, linker.primary, False)
    lifetime = Lifetime(linker, start, any(pending.is_entry for pending in linker.linked))
    while True:
        if linker.pending:
            _lower_function(linker, linker.pending.popleft())
        elif linker.uninitialised:
            _initialise_next(linker, start)
        else:
            _attach_contracts(linker)
            streams.offer_to_clients(linker)
            streams.link(start)
            lifetime.link()
            if not linker.pending and not linker.uninitialised:
                break
    lifetime.finish()


def _initialise_next(linker: Linker, start: StatementLowering) -> None:
    """As in `const int a = 5; int b = a;`, it may read constants. Those are initialised first."""
    variable, definition = linker.uninitialised.popitem()
    if linker.undefined.get(variable.name) is definition:
        node, whole = Node(definition.cursor), Place(variable.content, variable)
        start.unit = definition.unit
        for field in variable.content.scalars() or [Field("", 0, variable.content)]:
            start.write(
                whole.part(field.type, field.offset, field.name), start.opaque(field.type, node), node
            )
    if clang.initialiser(definition.cursor).kind < tree.UNEXPOSED:
        return
    unit, nodes = definition.unit, _tree(definition)
    named = (clang.referenced(node.cursor) for node in nodes if node.kind == tree.NAME)
    constants = filter(None, map(linker.resolver.symbols(unit).known_constant, named))
    earlier = dict.fromkeys(linker.variable(Definition(unit, cursor)) for cursor in constants)
    if waiting := {each: linker.uninitialised.pop(each) for each in earlier if each in linker.uninitialised}:
        linker.uninitialised |= {variable: definition, **waiting}
        return
    start.unit = unit
    start.variables.update(linker.static_locals)
    start.initialise(Place(variable.content, variable), nodes[0].children[-1], True)


def _attach_contracts(linker: Linker) -> None:
    """A contract may name a global that no code does, which is then still to be initialised."""
    for pending in linker.linked:
        for notes in linker.contracts_of(pending.name, pending.definition):
            notes.attach_contract(pending.name, pending.function)
        own = None if pending.function.is_model else linker.annotations(pending.definition.unit)
        if own is not None and pending.name in own.of_clients:
            own.attach_contract(pending.name, pending.function)


def _tree(definition: Definition) -> list[Node]:
    nodes, depth = tree.read_tree(definition.cursor)
    if depth > DEEPEST_NESTING:
        position = definition.unit.name_position(definition.cursor)
        raise Rejected(position, f"nesting is deeper than the limit of {DEEPEST_NESTING}")
    return nodes


def _lower_function(linker: Linker, pending: Pending) -> None:
    function, (unit, cursor) = pending.function, pending.definition
    nodes = _tree(pending.definition)
    lowering = FunctionLowering(function, linker, unit, pending.checks_overflow)
    lowering.declare_parameters(nodes)
    has_contract = bool(linker.contracts_of(pending.name, pending.definition))
    if pending.is_entry and not has_contract:
        take_arguments(lowering, nodes)
    lowering.store_parameters()
    if not clang.is_definition(cursor):
        if linker.options.assume_externals and not has_contract:
            from heapwright.frontends.c.externals import lower_body

            lower_body(lowering, cursor)
        return
    if not function.is_model:
        symbols = linker.resolver.symbols(unit)
        gaps = [symbols.gap_in_file, symbols.gap_on(cursor), *attributes.gaps_inside(unit, nodes)]
        if gap := next(filter(None, gaps), None):
            lowering.end(Unmodelled(gap.reason), gap.position)
    lowering.block(next(part for part in nodes[0].children if part.kind == tree.BLOCK), False, True)
    lowering.finish()
