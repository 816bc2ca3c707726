# compiled: heap
"""What engines need to know of control flow: loop heads, joins, live registers and recursion."""

from __future__ import annotations

from heapwright.forms.commands import Bulk, Call, Command, Load, Release, Stop
from heapwright.forms.expressions import Expression, FunctionAddress, Global, Register
from heapwright.forms.program import Function, Program


class Flow:
    """Lists are indexed like `code`. A set of registers is a bit mask of their indices."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.code = function.code
        count = len(self.code)
        self.is_head = [False] * count  #: every cycle passes one
        self.is_join = [False] * count  #: heads are joins too
        self.rank = [0] * count  #: in reverse postorder
        self.live = [0] * count  #: registers whose value before the command may be read later
        self.used = [registers_in(command.reads()) for command in self.code]
        #: Registers that keep their block from being a leak even when they are dead.
        self.variables = 0
        self.in_memory = 0
        self._staying: dict[int, bool | None] = {}
        for register in function.registers:
            self.variables |= int(register.name != "" or register.in_memory) << register.index
            self.in_memory |= int(register.in_memory) << register.index
        if count:
            self._find_liveness(self._search())

    def add_joins(self, stretch: int) -> None:
        """Calls more commands joins, so that no more than so many others follow each other."""
        distance = [0] * len(self.code)
        for _, index in sorted([(rank, index) for index, rank in enumerate(self.rank)]):
            self.is_join[index] = self.is_join[index] or distance[index] >= stretch
            for successor in self.code[index].successors():
                distance[successor] = 1 if self.is_join[index] else distance[index] + 1

    def live_during_call(self, index: int) -> int:
        call = self.code[index]
        live = self.live[call.next] if call.next >= 0 else 0
        return live if call.target is None else live & ~(1 << call.target.index)

    def stays_in_loop(self, index: int) -> bool | None:
        """The outcome of a branch that keeps a run in its innermost loop, if only one of them does."""
        if index not in self._staying:
            one, other = [self._heads_on_way(start, index) for start in self.code[index].successors()]
            self._staying[index] = None if one == other else one < other
        return self._staying[index]

    def _heads_on_way(self, start: int, goal: int) -> int:
        """The fewest loop heads on a way to `goal`."""
        seen, layer, heads = {start}, [start], 0
        while layer:
            beyond = []
            for index in layer:
                if index == goal:
                    return heads
                fresh = [successor for successor in self.code[index].successors() if successor not in seen]
                seen.update(fresh)
                if self.is_head[index]:
                    beyond += fresh
                else:
                    layer += fresh
            layer, heads = beyond, heads + 1
        return len(self.code)

    def _search(self) -> list[int]:
        """Marks heads and joins, and returns the postorder."""
        finished: list[int] = []
        status = [0] * len(self.code)  # 1 while on the stack, then 2
        status[0] = 1
        stack = [(0, self.code[0].successors())]
        while stack:
            index, successors = stack[-1]
            if not successors:
                stack.pop()
                status[index] = 2
                self.rank[index] = len(self.code) - len(finished)
                finished.append(index)
                continue
            successor = successors.pop()
            if status[successor]:
                self.is_join[successor] = True
                self.is_head[successor] = self.is_head[successor] or status[successor] == 1
            else:
                status[successor] = 1
                stack.append((successor, self.code[successor].successors()))
        return finished

    def _find_liveness(self, postorder: list[int]) -> None:
        killed = [_written(command) for command in self.code]
        successors = [command.successors() for command in self.code]
        changed = True
        while changed:
            changed = False
            for index in postorder:
                after = 0
                for successor in successors[index]:
                    after |= self.live[successor]
                before = self.used[index] | (after & ~killed[index])
                if before != self.live[index]:
                    self.live[index] = before
                    changed = True


def registers_in(expressions: list[Expression]) -> int:
    mask = 0
    for expression in expressions:
        mask |= (
            1 << expression.index if isinstance(expression, Register) else registers_in(expression.operands())
        )
    return mask


def _written(command: Command) -> int:
    if isinstance(command, Release):
        return registers_in(list(command.registers))
    return 0 if command.target is None else 1 << command.target.index


def expressions_of(command: Command) -> list[Expression]:
    """All that the command reads, with their operands."""
    return with_operands(command.reads())


def with_operands(expressions: list[Expression]) -> list[Expression]:
    found = expressions.copy()
    for expression in found:
        found += expression.operands()
    return found


def changeable_globals(functions: list[Function]) -> set[Global]:
    """Those with whose address the code does more than read."""
    parts: list[Expression] = []
    for function in functions:
        for command in function.code:
            if isinstance(command, Bulk) and command.operation in ("copy", "move"):
                parts += with_operands(command.reads()[:1])
            elif not isinstance(command, Load):
                parts += expressions_of(command)
    return {part for part in parts if isinstance(part, Global) and not part.is_constant}


def call_graph(program: Program, with_pointers: bool = True) -> dict[str, set[str]]:
    """A call through a pointer may reach any function whose address is taken."""
    callees: dict[str, set[str]] = {}
    taken: set[str] = set()
    indirect: list[str] = []
    for function in [program.initialiser, *program.functions.values()]:
        called = callees[function.name] = set()
        for command in function.code:
            callee = command.callee if isinstance(command, Call) else None
            if isinstance(callee, FunctionAddress):
                called.add(callee.name)
            elif callee is not None:
                indirect.append(function.name)
            for expression in expressions_of(command):
                if isinstance(expression, FunctionAddress) and expression is not callee:
                    taken.add(expression.name)
    for name in indirect if with_pointers else []:
        callees[name] |= taken
    return callees


def reachable_functions(graph: dict[str, set[str]], name: str) -> set[str]:
    """Those that a run of `name` may call, which include itself only if it is recursive."""
    reached = set(graph[name])
    waiting = list(reached)
    while waiting:
        for callee in graph[waiting.pop()] - reached:
            reached.add(callee)
            waiting.append(callee)
    return reached


def components(graph: dict[str, set[str]]) -> list[list[str]]:
    """The strongly connected ones, callees before callers, by Tarjan's algorithm."""
    found: list[list[str]] = []
    lowest: dict[str, int] = {}
    stack: list[str] = []
    done = len(graph)
    for root in graph:
        walk: list[tuple[str, int, list[str]]] = []
        entering = None if root in lowest else root
        while entering is not None or walk:
            if entering is not None:
                lowest[entering] = len(stack)
                walk.append((entering, len(stack), sorted(graph[entering])))
                stack.append(entering)
            name, place, callees = walk[-1]
            while callees and callees[-1] in lowest:
                lowest[name] = min(lowest[name], lowest[callees.pop()])
            entering = callees[-1] if callees else None
            if entering is None:
                walk.pop()
                if lowest[name] == place:
                    found.append(stack[place:])
                    lowest.update(dict.fromkeys(stack[place:], done))
                    del stack[place:]
    return found


def recursive_functions(program: Program, with_pointers: bool = True) -> set[str]:
    graph = call_graph(program, with_pointers)
    return {name for names in components(graph) for name in names if len(names) > 1 or name in graph[name]}


def endless_functions(program: Program) -> set[Function]:
    """Those in which every way leads to a call of one of them, before it can return, stop or loop."""
    graph = call_graph(program, False)
    may_stay = {function.name for function in program.functions.values() if _may_stay(function)}
    endless: set[str] = set()
    leaving: set[str] = set()
    for names in components(graph):  # Callees come first.
        if any(name in may_stay or not leaving.isdisjoint(graph[name]) for name in names):
            leaving.update(names)
        members = [program.functions[name] for name in names if name in program.functions]
        endless.update(function.name for function in members if function.code)
        while escaping := {f.name for f in members if f.name in endless and _escapes(f, endless, leaving)}:
            endless -= escaping
    return {program.functions[name] for name in endless}


def _may_stay(function: Function) -> bool:
    """Whether its own code may keep a call of it from returning. A model's loops all end."""
    if not function.code or (not function.is_model and any(Flow(function).is_head)):
        return True
    return any(_may_end(command, function) for command in function.code)


def _may_end(command: Command, function: Function) -> bool:
    if isinstance(command, Stop):
        return command.how != "assume" or not function.is_model
    return isinstance(command, Call) and not isinstance(command.callee, FunctionAddress)


def _escapes(function: Function, endless: set[str], leaving: set[str]) -> bool:
    heads = Flow(function).is_head
    reached, waiting = {0}, [0]
    while waiting:
        index = waiting.pop()
        command = function.code[index]
        if isinstance(command, Call) and isinstance(command.callee, FunctionAddress):
            if command.callee.name in endless:
                continue
            if command.callee.name in leaving:
                return True
        if heads[index] or _may_end(command, function) or not command.successors():
            return True
        waiting += [successor for successor in command.successors() if successor not in reached]
        reached.update(command.successors())
    return False
