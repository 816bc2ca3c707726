"""The control-flow graph of a Viper method, with its loops, whether written with `while` or `goto`."""

from __future__ import annotations

from heapwright.forms.viper import Expr, Stmt, Type, assigned
from heapwright.result import GaveUp


class Block:
    """Statements without jumps. With a `branch`, control goes to the first successor if it holds."""

    __slots__ = ("statements", "branch", "successors", "origin", "loop")

    def __init__(self, origin: Stmt) -> None:
        self.statements: list[Stmt] = []
        self.branch: Stmt | None = None  #: an `if` or a `while`
        self.successors: list[Block] = []
        self.origin = origin
        self.loop: Loop | None = None  #: the loop whose head this is


class Loop:
    def __init__(self, head: Block, members: set[Block]) -> None:
        self.head = head
        self.members = members  #: with the head, and the blocks of inner loops
        self.blocks: list[Block] = []  #: as in `control_flow`, without the head
        origin = head.origin
        self.invariants: tuple[Expr, ...] = origin.args[origin.op != "label" :]

    def assigned(self) -> dict[str, Type]:
        found = [assigned(statement) for block in self.members for statement in block.statements]
        return dict(sorted(item for variables in found for item in variables.items()))

    def leaves_only_at_head(self) -> bool:
        inside = all(s in self.members for block in self.members - {self.head} for s in block.successors)
        return inside and self.head.origin.op == "while"


def control_flow(body: Stmt) -> tuple[list[Block], Block]:
    """The reachable blocks, each after its predecessors, with a loop standing as its head; and the exit."""
    builder = _Builder()
    entry = builder.block(body)
    exit = builder.add(body, entry)
    order = _reverse_postorder(entry)
    loops = _loops(order, builder.bodies)
    top: list[Block] = []
    for block in order:
        around = [loop for loop in loops if block in loop.members and block is not loop.head]
        (min(around, key=lambda loop: len(loop.members)).blocks if around else top).append(block)
    return top, exit


def last_uses(blocks: list[Block]) -> dict[str, int]:
    """For each variable that `blocks` declare, the index of the last one that mentions it, loops included."""
    last: dict[str, int] = {}
    declared = set()
    for index, outer in enumerate(blocks):
        for block in outer.loop.members if outer.loop else (outer,):
            statements = [inner for statement in block.statements for inner in statement.walk()]
            for statement in statements + ([block.branch] if block.branch else []):
                names = [variable.name for variable in statement.bound if statement.op == "var"]
                declared.update(names)
                names += [n.name for expr in statement.expressions() for n in expr.walk() if n.op == "var"]
                last.update(dict.fromkeys(names, index))
    return {name: last[name] for name in declared}


class _Builder:
    def __init__(self) -> None:
        self.bodies: dict[Block, list[Block]] = {}  #: the blocks written inside each `while`
        self._blocks: list[Block] = []
        self._labels: dict[str, Block] = {}

    def block(self, origin: Stmt, *predecessors: Block) -> Block:
        self._blocks.append(Block(origin))
        for predecessor in predecessors:
            predecessor.successors.append(self._blocks[-1])
        return self._blocks[-1]

    def add(self, statement: Stmt, current: Block) -> Block:
        """Appends the statement to `current`, and returns the block in which control goes on."""
        op = statement.op
        if op == "block":
            for inner in statement.body:
                current = self.add(inner, current)
            return current
        if op == "if":
            current.branch = statement
            ends = [self.add(case, self.block(case, current)) for case in statement.body]
            return self.block(statement, *ends)
        if op == "while":
            head, first = self.block(statement, current), len(self._blocks)
            head.branch = statement
            self.add(statement.body[0], self.block(statement.body[0], head)).successors.append(head)
            self.bodies[head] = self._blocks[first:]
            return self.block(statement.body[0], head)
        if op == "goto" or op == "label":
            target = self._labels.setdefault(statement.name, Block(statement))
            current.successors.append(target)
            if op == "goto":
                return self.block(statement)
            target.origin, current = statement, target
            self._blocks.append(target)
        current.statements.append(statement)
        return current


def _reverse_postorder(entry: Block) -> list[Block]:
    order: list[Block] = []
    seen, stack = {entry}, [(entry, list(entry.successors))]
    while stack:
        waiting = stack[-1][1]
        if not waiting:
            order.append(stack.pop()[0])
        elif (successor := waiting.pop()) not in seen:
            seen.add(successor)
            stack.append((successor, list(successor.successors)))
    return order[::-1]


def _loops(order: list[Block], bodies: dict[Block, list[Block]]) -> list[Loop]:
    rank = {block: index for index, block in enumerate(order)}
    predecessors: dict[Block, list[Block]] = {block: [] for block in order}
    for block in order:
        for successor in block.successors:
            predecessors[successor].append(block)
    loops = []
    for head in reversed(order):
        waiting = [block for block in predecessors[head] if rank[block] >= rank[head]]
        if not waiting and head not in bodies:
            continue
        waiting += [block for block in bodies.get(head, ()) if block in rank]
        members = {head}
        while waiting:
            block = waiting.pop()
            if rank[block] < rank[head]:
                raise GaveUp("a `goto` enters this loop other than at its head", head.origin.span.position)
            if block not in members:
                members.add(block)
                waiting += predecessors[block] + list(block.loop.members if block.loop else ())
        head.loop = Loop(head, members)
        loops.append(head.loop)
    return loops
