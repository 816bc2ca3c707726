"""The invariant as formulas of separation logic, and as drawings."""

from __future__ import annotations

from collections.abc import Sequence
from math import gcd

from heapwright.engines.sl.analysis import Analysis
from heapwright.engines.sl.data import EQUAL, GREATER, LESS, labelled_link
from heapwright.engines.sl.extents import extents_in
from heapwright.engines.sl.extremes import BETWEEN
from heapwright.engines.sl.ghost_formulas import Ghosts
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.row_packing import ELEMENTS
from heapwright.engines.sl.rows import Row, is_element, rows_of
from heapwright.engines.sl.rules import LENT, ZEROED, Grammar, Rule
from heapwright.engines.sl.sentinels import NULL_MEANS, in_place_of, is_sentinel_role, reveal
from heapwright.engines.sl.strings import facts_of
from heapwright.engines.sl.symbolic_heap import SymbolicHeap, as_part
from heapwright.forms.commands import Return
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.flow import Flow
from heapwright.forms.program import Function
from heapwright.forms.types import ARRAY, NOTHING, POINTER, Type
from heapwright.numeric.lattice import is_multiple
from heapwright.numeric.linear import Linear, Terms, divided
from heapwright.result import Invariant, Node, Picture, Position
from heapwright.semantics.memory import (
    LITERAL,
    PENDING_TEXT,
    TERMINATED,
    Block,
    Frame,
    Pointer,
    State,
    ghost_key,
    ghost_kind,
    ghost_place,
    key_of,
    key_offset,
    keys_overlap,
)
from heapwright.semantics.pictures import Drawing, field_at, source_name
from heapwright.semantics.symbolic import linear

_ORDERS = {
    LESS: "<",
    LESS | EQUAL: "<=",
    EQUAL: "==",
    GREATER | EQUAL: ">=",
    GREATER: ">",
    LESS | GREATER: "!=",
}
_FAR = 1 << 28
_MOST_PICTURES = 12
_LARGEST_SPELT = 128  # bytes of a struct whose zeros are all listed
_SHARED = "shared"


class Glossary:
    """Names predicates as they are mentioned, and then defines them. Each name starts with the `prefix`."""

    def __init__(self, analysis: Analysis, prefix: str = "") -> None:
        self.analysis = analysis
        self._prefix = prefix
        self._names: dict[Grammar, str] = {}
        self._shared: dict[Type, None] = {}

    def name(self, grammar: Grammar) -> str:
        if type := self._shared_type(grammar):
            self._shared[type] = None
            return _SHARED
        if grammar not in self._names:
            rules = [self.analysis.book.rules[id] for id in grammar.rule_ids()]
            own = [self._owned(grammar, rule) for rule in rules]
            kind = "cell" if max(own) == 0 else "list" if max(own) == 1 else "tree"
            if grammar.shapes:
                kind = "element"
            elif not max(own) and all(_is_string(rule) for rule in rules):
                kind = "string"
            self._names[grammar] = f"{self._prefix}{kind}{len(self._names) + 1}"
        return self._names[grammar]

    def _shared_type(self, grammar: Grammar) -> Type | None:
        return self.analysis.book.rules[min(grammar.first)].shared_type() if len(grammar.first) == 1 else None

    def _owned(self, grammar: Grammar, rule: Rule) -> int:
        """The number of its children that are no shares."""
        children = (self.analysis.book.child(grammar, rule.id, index) for index in range(len(rule.children)))
        return sum(self._shared_type(child) is None for child in children)

    def definitions(self) -> list[str]:
        lines: list[str] = []
        pools = self.analysis.sharing.pools.values() if self.analysis.sharing else ()
        members = [
            f"x lies in the pool of unnamed objects, each of which is a {self.name(pool)}(x)"
            for pool in pools
        ]
        done = 0
        while done < len(self._names):
            grammar = list(self._names)[done]
            done += 1
            count = len(grammar.signature)
            head = f"{self.name(grammar)}({', '.join(_variable(n, count) for n in range(count + 1))})"
            rules = [self.analysis.book.rules[id] for id in sorted(grammar.first)]
            lines += _definition(head, [self._case(grammar, rule) for rule in rules])
        if self._shared:
            lines += _definition(
                f"{_SHARED}(x)", ["x is a cell of the formula, and holders(x) counts this share", *members]
            )
        return ["where", *lines] if lines else []

    def _members(self, rule: Rule, ghosts: Ghosts) -> dict[int, str]:
        """The value of each, by its key. Where NULL stands for a sentinel, it is given as that."""
        content, measure = rule.content, self.analysis.precision.measure
        fields = {
            key: _moved(_variable(name, len(rule.signature)), offset + ghosts.tag(key))
            for key, name, offset in rule.links
        }
        data = dict(content.data)
        is_zeroed = content.fill == 0 and not content.is_element and _is_small(content.type)
        for field in content.type.scalars() if is_zeroed and content.type else ():
            key = key_of(field.offset, field.type)
            if not any(other >= 0 and keys_overlap(key, other) for other in (*fields, *data)):
                data[key] = 0
        fields |= {key: _datum(datum, key, rule) for key, datum in data.items()}
        if measure is not None and NULL_MEANS in fields:
            fields |= {key: fields[NULL_MEANS] for key in measure.keys(content.type) if data.get(key) == 0}
        return fields

    def _case(self, grammar: Grammar, rule: Rule) -> str:
        content, count = rule.content, len(rule.signature)
        if rule.is_null():
            roles = enumerate(rule.signature, 1)
            return f"x == {next((f'p{n}' for n, code in roles if is_sentinel_role(code)), 'NULL')}"
        if type := rule.shared_type():
            self._shared[type] = None
            return f"{_SHARED}(x)"
        if not content.is_alive:
            return "freed(x)"
        ghosts = Ghosts(
            self.analysis, content.type, dict(content.data), "x", lambda k: f"x->{_field(rule, k)}"
        )
        fields = self._members(rule, ghosts)
        shown = [
            f"{'each' if key == ELEMENTS else _field(rule, key)}: {fields[key]}"
            for key in sorted(fields)
            if key >= 0
        ]
        shown += [_string_at(ghost_place(key), "_") for key in fields if ghost_kind(key) == TERMINATED]
        is_null = content.is_element and content.fill == 0 and not shown
        parts = [f"x |-> {{{'zeros' if is_null else ', '.join(shown)}}}"]
        for index, (root, arguments, _) in enumerate(rule.children):
            name = self.name(self.analysis.book.child(grammar, rule.id, index))
            parts.append(f"{name}({', '.join(_variable(n, count) for n in (root, *arguments))})")
        facts = [
            f"x->{_field(rule, a)} {_ORDERS[order]} x->{_field(rule, b)}" for a, b, order in content.orders
        ]
        for key, order in content.data:
            if (link := labelled_link(key)) >= 0 and isinstance(order, int):
                field = _field(rule, self.analysis.precision.ordered[-2 - key - 8 * link])
                facts.append(f"x->{field} {_ORDERS[order]} x->{_field(rule, link)}->{field}")
        for source, key, stride, gap in extents_in(content.data):
            extent = fields[source] if source in dict(link[:2] for link in rule.links) else ""
            name = (
                "size(x)" if source is None else f"size({extent})" if extent else f"x->{_field(rule, source)}"
            )
            facts.append(
                f"{name} >= {f'{stride}*' * (stride > 1)}x->{_field(rule, key)}{f' + {gap}' * (gap > 0)}"
            )
        return " && ".join([" * ".join(parts), *facts, *ghosts.relations()])


def _definition(head: str, cases: list[str]) -> list[str]:
    return [
        f"  {head} :=",
        *(f"    {'or' if n else '  '} {case}" for n, case in enumerate(dict.fromkeys(cases))),
    ]


def _moved(name: str, offset: int) -> str:
    return f"{name}{offset:+}" if offset else name


def _is_small(type: Type | None) -> bool:
    return type is not None and type.kind != ARRAY and type.size <= _LARGEST_SPELT


def _is_zeroed(block: Block) -> bool:
    return isinstance(block, PredicateInstance) and block.grammar.shapes == {ZEROED}


def _is_string(rule: Rule) -> bool:
    return rule.content.type is None and ghost_key(TERMINATED) in dict(rule.content.data)


def _string_at(start: int, length: str) -> str:
    return f"strlen{f'(+{start})' * (start > 0)}: {length}"


def _variable(number: int, parameters: int) -> str:
    return "x" if number == 0 else f"p{number}" if number <= parameters else f"e{number - parameters}"


def _field(rule: Rule, key: int) -> str:
    field = field_at(rule.content.type, key_offset(key))
    return (
        field.name
        if field
        else "*"
        if rule.content.is_element and not key_offset(key)
        else f"+{key_offset(key)}"
    )


def _datum(datum: object, key: int, rule: Rule) -> str:
    field = field_at(rule.content.type, key_offset(key))
    if isinstance(datum, tuple):
        return "a string literal" if len(datum) == 2 else f"{datum[0]}..{datum[1]}"
    if isinstance(datum, int):
        return "NULL" if datum == 0 and field is not None and field.type.kind == POINTER else str(datum)
    return (
        datum.name
        if isinstance(datum, FunctionAddress)
        else "within its extremes"
        if datum is BETWEEN
        else "into the block that its segment names"
        if datum is LENT
        else "_"
    )


class Formula(Drawing):
    """Blocks and symbols are called after the variables that hold them."""

    def __init__(self, state: State, glossary: Glossary) -> None:
        super().__init__(state)
        self._glossary = glossary
        self._program = glossary.analysis.program
        self._blocks = {variable.index: f"&{variable.name}" for variable in self._program.globals}
        self._symbols: dict[int, str] = {}
        self._types = {variable.index: variable.content for variable in self._program.globals}
        for name, value, type in reversed(self.variables()):
            if isinstance(value, Pointer) and not value.offset and value.index is None:
                self._blocks.setdefault(value.block, name)
                if name.startswith("&") and type.target is not None:
                    self._types[value.block] = type.target
            elif (
                isinstance(value, Linear)
                and len(value.terms) == 1
                and (value.terms[0][1], value.constant) == (1, 0)
            ):
                self._symbols.setdefault(value.terms[0][0], name)
        for number, block in state.blocks.items() if glossary.analysis.precision.has_segments else ():
            for key, value in block.cells.items() if number in self._blocks else ():
                if (
                    key >= 0
                    and isinstance(value, Linear)
                    and not value.constant
                    and [k for _, k in value.terms] == [1]
                ):
                    self._symbols.setdefault(value.terms[0][0], self._place(number, key_offset(key)))

    def type_of(self, number: int) -> Type | None:
        declared = self._types.get(number)
        return super().type_of(number) or (declared if _is_small(declared) else None)

    def _place(self, number: int, offset: int) -> str:
        """As C would name it."""
        name, field = self.name(number), field_at(self.type_of(number), offset)
        if name.startswith("&"):
            return name[1:] + (f".{field.name}" if field else f"[+{offset}]" * (offset > 0))
        return f"{name}->{field.name}" if field else f"*({name}+{offset})"

    def fields(self, number: int) -> list[tuple[str, object]]:
        """With the size of an array, where its strings end, and its segments."""
        block, found = self.state.blocks[number], super().fields(number)
        for key, value in block.cells.items():
            if isinstance(value, Pointer) and (bits := self._ghosts(number).tag(key)):
                found = [(name, value.moved(bits) if each is value else each) for name, each in found]
        if not self._glossary.analysis.precision.has_segments:
            return found
        if number in self._blocks:  # A number that is called after its cell needs no other mention.
            own = [self._place(number, key_offset(key)) for key in block.cells if key >= 0]
            found = [field for field in found if field[1] not in own]
        if block.fill == PENDING_TEXT:
            found.append(("strlen", self.number(linear(block.size).shifted(-1))))
        elif isinstance(block.size, Linear):
            found.insert(0, ("bytes", self.number(block.size)))
        for fact in facts_of(block):
            name, _, length = _string_at(
                fact.start, self.number(fact.first and fact.first.shifted(-fact.start))
            ).partition(": ")
            found.append((name, length))
        for row in rows_of(self.state, number):
            found += self._segments(row)
        return found

    def _segments(self, row: Row) -> list[tuple[str, object]]:
        found: list[tuple[str, object]] = []
        prefix = f"+{row.base}" * (row.base > 0)
        starts = [self._index(row, segment.start) for segment in row.segments]
        for segment, start, end in zip(row.segments, starts, starts[1:], strict=False):
            name = f"{prefix}[{start}]" if is_element(self.state, segment) else f"{prefix}[{start} .. {end})"
            if segment.part < 0:
                found.append((name, "_"))
            elif _is_zeroed(self.state.blocks[segment.part]):
                found.append((name, "NULL" if row.element.kind == POINTER else "zeros"))
            elif row.element.is_aggregate or segment.borrowed or not segment.most:
                found.append((name, Pointer(segment.part, 0)))
            for key, least in segment.least.items():
                field = field_at(row.element, key_offset(key))
                member, low = name + (f".{field.name}" if field else ""), self.number(least)
                if key not in segment.most:
                    found.append((f"size({member})", f"at least {low}"))
                else:
                    block = f"{self.name(segment.borrowed[key])} + " if key in segment.borrowed else ""
                    found.append((member, f"from {block}{low} to {block}{self.number(segment.most[key])}"))
        return found

    def _index(self, row: Row, position: Linear) -> str:
        offset = position.shifted(-row.base)
        if not is_multiple(offset, row.stride):
            return f"({self.number(offset)})/{row.stride}"
        return self._sum(divided(offset.terms, row.stride), offset.constant // row.stride)

    def name(self, number: int) -> str:
        return self._blocks.setdefault(number, f"_{number - self._glossary.analysis.globals + 1}")

    def number(self, value: object) -> str:
        if isinstance(value, Pointer):
            block = self.state.blocks[value.block]
            if isinstance(block, PredicateInstance) and block.grammar.shapes:
                return self._instance(block)
            if value.index is not None and self._glossary.analysis.precision.has_segments:
                return f"{self.name(value.block)} + {self.number(value.distance())}"
            return (
                self.name(value.block)
                + (f"{value.offset:+}" if value.offset else "")
                + "+..." * bool(value.index)
            )
        return self._sum(value.terms, value.constant) if isinstance(value, Linear) else super().number(value)

    def measure(self, value: Linear) -> str:
        """A sum of symbols, with lengths and offsets named after what has them."""
        held_by = {
            target.block: self._place(number, key_offset(key))
            for number in self._blocks.keys() & self.state.blocks.keys()
            for key, target in self.state.blocks[number].cells.items()
            if key >= 0 and isinstance(target, Pointer) and target.block not in self._blocks
        }
        for number, block in self.state.blocks.items():
            is_root = isinstance(block, PredicateInstance) and block.root == number
            for count in block.counts if isinstance(block, PredicateInstance) and is_root else ():
                self._call(count, f"cells({held_by.get(number) or self.name(number)})")
            if isinstance(block.size, Linear):
                self._call(block.size, f"size({self.name(number)})")
        for name, held, _ in self.variables():
            if isinstance(held, Pointer) and held.index is not None:
                self._call(held.index, f"offset({name})")
        scale = gcd(*[factor for _, factor in value.terms])
        terms = sorted(
            [(symbol, factor // scale) for symbol, factor in value.terms], key=lambda term: -term[1]
        )
        return self._sum(tuple(terms), 0)

    def _call(self, value: Linear, name: str) -> None:
        if [factor for _, factor in value.terms] == [1]:
            self._symbols.setdefault(value.terms[0][0], name)

    def _sum(self, terms: Terms, constant: int) -> str:
        names = [self._symbols.setdefault(symbol, f"n{symbol}") for symbol, _ in terms]
        parts = [{1: "", -1: "-"}.get(k, f"{k}*") + name for name, (_, k) in zip(names, terms, strict=True)]
        return " + ".join(parts + [str(constant)] * (bool(constant) or not terms)).replace("+ -", "- ")

    def _instance(self, instance: PredicateInstance) -> str:
        if instance.grammar.shapes:
            return f"each {self._glossary.name(instance.grammar)}"
        arguments = ", ".join(map(self.name, (instance.root, *instance.arguments)))
        text = f"{self._glossary.name(instance.grammar)}({arguments})"
        counts = [self.number(count) for count in instance.counts if count.terms or count.constant]
        text += f"[cells: {', '.join(counts)}]" if counts else ""
        absent = self.number(sentinel) if (sentinel := in_place_of(instance)) else "NULL"
        return f"({self.name(instance.root)} == {absent} or {text})" if instance.is_optional else text

    def summary(self, number: int) -> tuple[Node, list[tuple[str, int]]] | None:
        block = self.state.blocks[number]
        if not isinstance(block, PredicateInstance):
            return None
        if number != block.root:
            return Node(f"#{number}", self.name(number)), [("inside", block.root)]
        links = [(f"p{place}", argument) for place, argument in enumerate(block.arguments, 1)]
        return Node(f"#{number}", self._instance(block), "summary"), links

    def _ghosts(self, number: int) -> Ghosts:
        block = self.state.blocks[number]
        return Ghosts(
            self._glossary.analysis,
            block.type,
            block.cells,
            self.name(number),
            lambda key: self._place(number, key_offset(key)),
        )

    def _mentioned(self) -> list[int]:
        """The blocks that have a conjunct of their own."""
        hidden = {variable.index for variable in self._program.globals if variable.is_library_state}
        return [
            number
            for number, block in self.state.blocks.items()
            if (
                number == block.root and not block.grammar.shapes
                if isinstance(block, PredicateInstance)
                else block.storage != LITERAL and number not in (self._glossary.analysis.ghost, *hidden)
            )
        ]

    def _conjunct(self, number: int) -> str:
        block = self.state.blocks[number]
        if isinstance(block, PredicateInstance):
            return self._instance(block)
        if not block.alive:
            return f"freed({self.name(number)})"
        fields = (
            f"{name}: {value if isinstance(value, str) else self.number(value)}"
            for name, value in self.fields(number)
        )
        return f"{self.name(number)} |-> {{{', '.join(fields)}}}"

    def _groups(self) -> list[str]:
        """The cases of each group of globals that is kept apart."""
        groups = [as_part(part).cases for part in self.state.parts.values()]
        return [
            f"({' or '.join(Formula(c.state(0), self._glossary).text() for c in cases)})" for cases in groups
        ]

    def _measures(self) -> list[str]:
        """Heights and holders. A symbol that is one of them is called so from here on."""
        ghosts = [self._ghosts(number) for number in self._mentioned()]
        numbers = [pair for each in ghosts for pair in each.numbers()]
        for term, value in numbers:
            if isinstance(value, Linear) and not value.constant:
                self._call(value, term)
        values = [f"{term} == {self.number(value)}" for term, value in numbers if term != self.number(value)]
        return values + [relation for each in ghosts for relation in each.relations()]

    def text(self) -> str:
        measures = self._measures()
        spatial = [*map(self._conjunct, self._mentioned()), *self._groups()]
        values = [(name, self.scalar(value, type)) for name, value, type in self.variables()]
        pure = [f"{name} == {value}" for name, value in values if name != value]
        return " && ".join([" * ".join(spatial) or "emp", *pure, *measures, *self._bounds()])

    def drawing(self) -> Picture:
        """Of all that `text` says. What is neither a block nor a variable is listed beside them."""
        facts = self._measures() + self._groups()
        nodes, edges = self.picture((), self._mentioned())
        facts += self._bounds()
        listed = [Node("facts", facts[0], "facts", tuple(facts[1:]))] if facts else []
        return Picture((*nodes, *listed), edges)

    def _bounds(self) -> list[str]:
        numbers = self.state.numbers
        spans = {((symbol, 1),): span for symbol, span in numbers.bounds.items()} | numbers.facts
        found = []
        for terms, (low, high) in spans.items():
            if all(symbol in self._symbols for symbol, _ in terms) and min(-low, high) < _FAR:
                found += self._comparisons(terms, low, high)
        return found

    def _comparisons(self, terms: Terms, low: int, high: int) -> list[str]:
        plus, minus = [tuple((symbol, sign * k) for symbol, k in terms if sign * k > 0) for sign in (1, -1)]
        if not minus:
            return [f"{low} <= " * (low > -_FAR) + self._sum(terms, 0) + f" <= {high}" * (high < _FAR)]
        sides = [(minus, plus, -low), (plus, minus, high)]
        return [
            f"{self._sum(left, max(-gap - 1, 0))} {'<' if gap < 0 else '<='} {self._sum(right, max(gap, 0))}"
            for left, right, gap in sides
            if gap < _FAR
        ]


def invariants(
    analysis: Analysis, with_pictures: bool, glossary: Glossary | None = None
) -> tuple[tuple[Invariant, ...], tuple[str, ...]]:
    """What holds at each loop of the user's, and the definitions of the predicates that this mentions."""
    glossary = glossary or Glossary(analysis, _prefix(analysis))
    cases: dict[Position, list[Formula]] = {}
    for heap in analysis.heads():
        frames = heap.sample.frames
        if frames and frames[-1].flow.is_head[frames[-1].index] and not frames[-1].flow.function.is_model:
            state = _state(analysis, heap)
            cases.setdefault(analysis.position(state), []).append(Formula(state, glossary))
    found = tuple(
        _invariant(position, formulas, with_pictures) for position, formulas in sorted(cases.items())
    )
    return found, tuple(glossary.definitions())


def _prefix(analysis: Analysis) -> str:
    """The functions of a file may be checked one by one, and each then has predicates of its own."""
    frames = [frame for state in analysis.initial_states()[:1] for frame in state.frames]
    name = source_name(frames[0].flow.function) if frames else "main"
    return "" if name == "main" else f"{name}."


def _state(analysis: Analysis, heap: SymbolicHeap) -> State:
    state, measure = heap.state(len(analysis.precision.counted)), analysis.precision.measure
    for number, block in list(state.blocks.items()):
        reveal(state, number, measure.keys(block.type) if measure else [])
    return state


def _invariant(position: Position, formulas: list[Formula], with_pictures: bool) -> Invariant:
    cases = {formula.text(): formula for formula in formulas}
    drawn = list(cases.values())[:_MOST_PICTURES] if with_pictures else []
    return Invariant(position, tuple(cases), tuple(formula.drawing() for formula in drawn))


def object_invariants(
    analysis: Analysis, cases: Sequence[tuple[object, SymbolicHeap]], position: Position, with_pictures: bool
) -> tuple[tuple[Invariant, ...], tuple[str, ...]]:
    """What holds between calls of a library: of an object of each type, as `self`, and of the globals."""
    glossary, formulas = Glossary(analysis), []
    for content, heap in cases:
        state, holder = _state(analysis, heap), Function("", position, NOTHING)
        if isinstance(content, Type):
            holder.register("self", Type(POINTER, "", analysis.size_type.size, False, content))
        holder.code = [Return(holder.registers[0] if holder.registers else None)]
        state.frames, state.held = [Frame(Flow(holder), 0, list(state.held))], ()
        formulas.append(Formula(state, glossary))
    return (_invariant(position, formulas, with_pictures),), tuple(glossary.definitions())
