"""The invariant of `words`, as text and as pictures."""

from __future__ import annotations

from collections.abc import Hashable

from heapwright.automata.word import WordAutomaton
from heapwright.engines.words.encoding import Address, Cells, Letter, Order, Skeleton
from heapwright.forms.commands import HEAP
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.program import Program
from heapwright.numeric.ranges import Span
from heapwright.result import Edge, Invariant, Node, Picture, Position
from heapwright.semantics.memory import key_offset


def _sign(low: int, high: int) -> str:
    return "==" if low == high else ("<" if low < 0 else ">") + ("=" if low <= 0 <= high else "")


def invariants(program: Program, held: dict[Hashable, WordAutomaton]) -> tuple[Invariant, ...]:
    cases: dict[Position, dict[str, Picture]] = {}
    for skeleton, automaton in held.items():
        if isinstance(skeleton, Skeleton) and skeleton.frames:
            flow, command = skeleton.frames[-1][:2]
            if flow.is_head[command]:
                text = f"{_markers(program, skeleton)}; runs {{ {_runs(automaton)} }}"
                cases.setdefault(flow.code[command].position, {})[text] = _picture(program, skeleton)
    return tuple(
        Invariant(place, tuple(found), tuple(found.values())) for place, found in sorted(cases.items())
    )


def _variables(program: Program, skeleton: Skeleton) -> list[tuple[str, Hashable]]:
    found: list[tuple[str, Hashable]] = [
        (repr(v), Address(v.index, 0)) for v in program.globals if v.text is None
    ]
    for frame in skeleton.frames:
        pairs = zip(frame.flow.function.registers, frame.registers, strict=True)
        found += [(repr(register), value) for register, value in pairs if value is not None]
    return found


def _value(value: Hashable) -> str:
    if isinstance(value, Address):
        return f"#{value.marker}{value.offset:+}" if value.offset else f"#{value.marker}"
    if isinstance(value, Span):
        span = f"{value.low}..{value.high}" if value.high - value.low < (1 << 32) - 1 else "any"
        return f"{span} but 0" if value.skips_zero else span
    return repr(value) if isinstance(value, (int, FunctionAddress)) else "unset"


def _fields(cells: Cells, link: int = -1) -> list[str]:
    return [f"+{key_offset(key)}: {_value(value)}" for key, value in cells if key >= 0 and key != link]


def _order(order: Order) -> list[str]:
    return [f"+{key_offset(key)} {_sign(low, high)} previous" for key, low, high in order if key >= 0]


def _markers(program: Program, skeleton: Skeleton) -> str:
    parts = [f"{name} = {_value(value)}" for name, value in _variables(program, skeleton)]
    for marker, block in enumerate(skeleton.blocks):
        text = (
            f"#{marker}[{', '.join(_fields(block.cells, block.link))}]" if block.alive else f"#{marker} ended"
        )
        if block.link >= 0:
            text += f" run {_value(dict(block.cells)[block.link])}"
        if block.cells or not block.alive:
            parts.append(text + "".join(f" ({order})" for order in _order(block.order)))
    return ", ".join(parts)


def _runs(automaton: WordAutomaton) -> str:
    """In the syntax of regular models. `|` closes each run, in the order of their markers."""
    edges = []
    for source, symbol, target in automaton.edges():
        text = (
            f"[{', '.join(_fields(symbol.cells) + _order(symbol.order))}]"
            if isinstance(symbol, Letter)
            else "|"
        )
        edges.append(f"s{source} -> s{target} {text};")
    return " ".join(edges)


def _picture(program: Program, skeleton: Skeleton) -> Picture:
    nodes, edges = [], []
    for number, (name, value) in enumerate(_variables(program, skeleton)):
        if isinstance(value, Address):
            nodes.append(Node(f"v{number}", name, "variable"))
            edges.append(Edge(f"v{number}", f"m{value.marker}"))
    for marker, block in enumerate(skeleton.blocks):
        kind = "freed" if block.storage == HEAP and not block.alive else "cell"
        nodes.append(Node(f"m{marker}", f"#{marker}", kind, tuple(_fields(block.cells, block.link))))
        for key, value in block.cells:
            source, label = f"m{marker}", f"+{key_offset(key)}"
            if key == block.link:
                nodes.append(Node(f"r{marker}", "run", "summary", (f"then {_value(value)}",)))
                edges.append(Edge(source, f"r{marker}", label))
                source, label = f"r{marker}", ""
            if isinstance(value, Address):
                edges.append(Edge(source, f"m{value.marker}", label))
    return Picture(tuple(nodes), tuple(edges))
