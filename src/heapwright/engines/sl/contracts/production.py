"""Makes a claim true of a state: the `requires` at the start, or the `ensures` of a callee with no body."""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.contracts.definitions import Grammar
from heapwright.engines.sl.contracts.building import (
    HOLE,
    Builder,
    Partition,
    Pieces,
    assemble,
    choices,
    close_holes,
    is_hole,
)
from heapwright.engines.sl.contracts.ghosts import ORIGIN, freed_key
from heapwright.engines.sl.contracts.reading import Reader, Scope
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.forms.commands import HEAP, STATIC
from heapwright.forms.obligation import (
    GLOBAL,
    NULL,
    NUMBER,
    PARAMETER,
    RESULT,
    Claim,
    Compare,
    Entry,
    Path,
    Reach,
    Shape,
    Within,
)
from heapwright.forms.separation import NIL, Instance, SymbolicHeap
from heapwright.result import GaveUp
from heapwright.semantics.memory import LITERAL, UNWRITTEN, Block, Pointer, State, key_of


class Producer:
    def __init__(self, reader: Reader, claim: Claim, grammar: Grammar, is_input: bool) -> None:
        self._reader = reader
        self._claim = claim
        self._paths: dict[str, Path] = {}
        self._pieces: list[Pieces] = []
        self._case = SymbolicHeap()
        for index, shape in enumerate(claim.shapes):
            if not shape.predicate:
                raise GaveUp("`\\graph` has no inductive definition; try --engine tvl")
            universals = [u for u in claim.universals if _covers(u.nodes, index, shape)]
            builder = Builder(
                reader,
                grammar.definitions,
                grammar.types,
                universals,
                index if is_input and reader.ghosts.follows_entry else None,
            )
            for instance in self._instances(index, shape, grammar):
                self._case = self._case.star(SymbolicHeap(instances=(instance,)))
                self._pieces.append(builder.pieces(instance.predicate, shape.kind == "user"))
        for fact in claim.facts:
            self._add_equality(fact.atom)

    def _variable(self, path: Path) -> str:
        if path == NULL:
            return NIL
        if path.base == NUMBER:
            raise GaveUp("a shape starts at a fixed address")
        self._paths[repr(path)] = path
        return repr(path)

    def _instances(self, index: int, shape: Shape, grammar: Grammar) -> list[Instance]:
        """A list is cut in two at a pointer that is said to be one of its cells."""
        roots = tuple(map(self._variable, shape.roots))
        for fact in self._claim.facts if shape.kind == "list" else ():
            if (
                isinstance(fact.atom, Within)
                and _covers(fact.atom.nodes, index, shape, True)
                and self._is_open(fact.atom.element)
            ):
                member = self._variable(fact.atom.element)
                self._case = self._case.star(SymbolicHeap(distinct=((member, NIL),)))
                segment = grammar.built_in("lseg", shape.owner, list(shape.links))
                return [Instance(segment, (*roots, member)), Instance(shape.predicate, (member,))]
        return [Instance(shape.predicate, roots)]

    def _is_open(self, path: Path) -> bool:
        """Whether it is a variable, or a field that no shape constrains."""
        holder = path._replace(hops=path.hops[:-1])
        cells = [shape.roots[0] for shape in self._claim.shapes if shape.kind in ("cell", "valid")]
        if not path.hops:
            return path.base in (PARAMETER, RESULT)
        return not path.hops[-1].is_old and (holder in cells or (holder.base == GLOBAL and not holder.hops))

    def _add_equality(self, atom: object) -> None:
        """An open pointer that equals a root gets that value."""
        if isinstance(atom, Compare) and atom.operator == "==":
            for root, other in (atom[1:], atom[:0:-1]):
                if repr(root) in self._paths and isinstance(other, Path) and self._is_open(other):
                    self._case = self._case.star(SymbolicHeap(equal=((repr(root), self._variable(other)),)))

    def produce(self, state: State, scope: Scope, keeps_holes: bool = False) -> Iterator[tuple[State, Scope]]:
        """`scope` has the values that are fixed. Each new scope has the other variables too."""
        given = {name: scope[path] for name, path in self._paths.items() if path in scope}
        owners = [given.get(name) for call in self._case.instances for name in call.arguments]
        if any(isinstance(value, Pointer) and not is_hole(state, value) for value in owners):
            raise GaveUp("a shape of a callee's `ensures` starts outside the heap that the callee was given")
        for partition, parts in choices(self._case, (), self._pieces, _partition(given)):
            case = state.copy()
            values = assemble(self._reader, case, self._case, partition, parts, given)
            if values is None:
                continue
            known: Scope = {**scope, **{p: values[name] for name, p in self._paths.items() if not p.hops}}
            cases = [case]
            for name, path in sorted(self._paths.items(), key=lambda pair: len(pair[1].hops)):
                if path.hops and name not in given:
                    cases = [more for each in cases for more in self._stored(each, path, values[name], known)]
            for each in cases:
                for number, block in list(each.blocks.items()) if keeps_holes else ():
                    each.blocks[number] = Block(0, STATIC) if block.storage == HOLE else block
                close_holes(each)
                yield each, known

    def _stored(self, state: State, path: Path, value: object, scope: Scope) -> Iterator[State]:
        reader, last = self._reader, path.hops[-1]
        for case, holder in reader.values(state, path._replace(hops=path.hops[:-1]), scope):
            for cell in reader.cells(case, holder):
                block = cell.blocks[holder.block] if isinstance(holder, Pointer) else None
                if (
                    block is None
                    or block.storage == HOLE
                    or not block.alive
                    or not isinstance(holder, Pointer)
                ):
                    raise GaveUp("a contract reads a field of a pointer that it does not say is valid")
                key = key_of(holder.offset + last.offset, last.type)
                if block.cells.get(key) is None:
                    cell.writable(holder.block).put(key, value)
                    yield cell
                else:
                    raise GaveUp("a contract gives a field two values, which is not modelled")

    def assume_facts(self, state: State, scope: Scope) -> list[State]:
        states = [state]
        for fact in self._claim.facts:
            states = [more for each in states for more in self._reader.assumed(each, fact, scope)]
        return states


def _covers(nodes: Entry | Reach, index: int, shape: Shape, exactly: bool = False) -> bool:
    if isinstance(nodes, Entry):
        return nodes.shapes == (index,) if exactly else index in nodes.shapes
    return not exactly and shape.kind != "user" and shape.roots[0] in nodes.roots


def _partition(values: dict[str, object]) -> Partition:
    blocks = [-1]
    partition = {}
    for name, value in values.items():
        if isinstance(value, Pointer) and not value.offset and value.index is None:
            blocks += [value.block] * (value.block not in blocks)
            partition[name] = blocks.index(value.block)
        elif isinstance(value, int) and not value:
            partition[name] = 0
        else:
            raise GaveUp("a shape of a callee's `ensures` starts at a pointer that is no known cell")
    return partition


def give_away(reader: Reader, state: State, roots: list[object], kept: list[object]) -> None:
    """A callee may change all that the roots reach, and free all but `kept`. The rest become holes."""
    machine = reader.machine
    spared = {value.block for value in kept if isinstance(value, Pointer)}
    reached = reader.possibly_reached(state, roots)
    if reached != reader.surely_reached(state, roots):
        raise GaveUp("it is not known which cells a callee without a body reaches")
    for number in sorted(reached):
        block = state.blocks[number]
        if machine.precision.ordered:
            machine.drop_labels_into(state, number)
        for origin in origins(reader, block) - {None}:
            assert isinstance(origin, int)
            state.writable(machine.ghost).put(freed_key(origin), 1)
    for number in sorted(reached):
        block = state.blocks[number]
        if block.alive and block.storage == HEAP and number not in spared:
            state.blocks[number] = Block(0, HOLE)
        elif block.alive and block.storage != LITERAL:
            block = state.writable(number)
            block.cells, block.fill = {}, UNWRITTEN


def origins(reader: Reader, block: Block) -> set[object]:
    """The shapes of the input that its live cells came from; None for any other cell."""
    if not isinstance(block, PredicateInstance):
        return {block.cells.get(ORIGIN)} if block.alive else set()
    contents = [reader.machine.book.rules[id].content for id in block.grammar.rule_ids()]
    return {dict(content.data).get(ORIGIN) for content in contents if content.is_alive}
