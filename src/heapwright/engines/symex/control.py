"""Executes a control-flow graph, each block once: the states that reach a block are joined first.

A loop's body runs from an arbitrary state that holds just the invariant; the rest of the heap is its
frame, which comes back on each way out.
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.deductive.errors import Site, site_of
from heapwright.deductive.flow import Block, Loop, control_flow, last_uses
from heapwright.engines.symex import consume, wands
from heapwright.engines.symex.context import Context, Path
from heapwright.engines.symex.evaluate import evaluate_short
from heapwright.engines.symex.execute import execute
from heapwright.engines.symex.holding import add
from heapwright.engines.symex.produce import check_self_framing, produce
from heapwright.engines.symex.regions import add_region, assume_valid
from heapwright.engines.symex.state import Env, Heap, Memory, held, join_memories
from heapwright.forms.viper import Stmt, Variable
from heapwright.smt.terms import negation


class State(NamedTuple):
    path: Path
    store: dict[str, str]
    memory: Memory


def run_body(body: Stmt, env: Env, memory: Memory) -> State | None:
    """The state at the end of a method's body or of a proof script, if any path gets there."""
    blocks, exit = control_flow(body)
    runner = _Runner(env, exit)
    runner.arriving[blocks[0]] = [State(env.run.context.path, dict(env.store), memory)]
    last: dict[str, int] = {}
    for index, block in enumerate(blocks):
        states = runner.arriving.get(block, ())
        if len(states) > 2:  # Where many jumps meet, joining every dead temporary would take quadratic time.
            last = last or last_uses(blocks)
            runner.arriving[block] = [
                state._replace(store={n: v for n, v in state.store.items() if last.get(n, index) >= index})
                for state in states
            ]
        runner.run([block])
    return runner.final


class _Runner:
    def __init__(self, env: Env, exit: Block) -> None:
        self.env = env
        self.context = env.run.context
        self.exit = exit
        self.arriving: dict[Block, list[State]] = {}
        self.final: State | None = None

    def run(self, blocks: list[Block]) -> None:
        for block in blocks:
            if block in self.arriving:
                state = self._join(self.arriving.pop(block))
                if block.loop:
                    self._loop(block.loop, state)
                else:
                    self._block(block, state)

    def _enter(self, state: State) -> Env:
        self.context.path = state.path
        self.env.run.current = (state.store, state.memory.heap)
        return self.env._replace(store=state.store, site=None)

    def _join(self, states: list[State]) -> State:
        """Joins the neighbours that parted last first, so that conditions cancel."""
        stack: list[tuple[State, int]] = []  # each with the depth at which it parts from the one before
        for state in states:
            depth = stack[-1][0].path.common(state.path).depth if stack else -1
            self._collapse(stack, depth)
            stack.append((state, depth))
        self._collapse(stack, -1)
        return stack[0][0]

    def _collapse(self, stack: list[tuple[State, int]], depth: int) -> None:
        while len(stack) > 1 and stack[-1][1] > depth:
            (second, _), (first, parted) = stack.pop(), stack.pop()
            stack.append((self._either(first, second), parted))

    def _either(self, first: State, second: State) -> State:
        context, run = self.context, self.env.run
        context.path, condition = context.join(first.path, second.path)
        store = {name: value for name, value in first.store.items() if name in second.store}
        for name, value in second.store.items():
            if store.get(name, value) != value:
                store[name] = context.choose(condition, store[name], value, run.theory.sort(run.types[name]))
        return State(context.path, store, join_memories(context, condition, first.memory, second.memory))

    def _block(self, block: Block, state: State) -> None:
        context, env, memory = self.context, self._enter(state), state.memory
        for statement in block.statements:
            context.budget.spend()
            env.run.current, env.run.steps = (env.store, memory.heap), env.run.steps + 1
            if statement.op == "package":
                memory = self._package(statement, env.at(site_of(statement)), memory)
            else:
                memory = execute(statement, env.at(site_of(statement)), memory)
            if context.is_dead() and not memory.reserves:  # A dead proof script still has a footprint.
                return
        state = State(state.path, env.store, memory)
        if block is self.exit:
            self.final = state
        elif block.branch is not None:
            self._branch(block, block.branch, state)
        elif block.successors:
            self.arriving.setdefault(block.successors[0], []).append(state)

    def _branch(self, block: Block, branch: Stmt, state: State) -> None:
        context, test = self.context, branch.args[0]
        env = self._enter(state).at(Site(f"{branch.op}.failed", test.span))
        condition = evaluate_short(test, env, state.memory)
        if branch.op == "if" and not any(case.body for case in branch.body):
            context.expose(condition, "Bool")
        env.run.branches.append((test, state.path.term, condition))
        decided = context.decide(condition)
        for successor, holds in zip(block.successors, (True, False), strict=True):
            if decided in (None, holds):
                path = (
                    state.path
                    if decided is holds
                    else context.under(condition if holds else negation(condition))
                )
                self.arriving.setdefault(successor, []).append(State(path, dict(state.store), state.memory))

    def _package(self, statement: Stmt, env: Env, memory: Memory) -> Memory:
        def script(inner: Env, start: Memory) -> Memory:
            end = run_body(statement.body[0], inner, start)
            assert end is not None
            self.context.path = end.path
            return end.memory

        return wands.package(statement.args[0], env, memory, script)

    def _invariants(self, loop: Loop, state: State, id: str) -> Memory:
        clauses = [(invariant, Site(id, invariant.span)) for invariant in loop.invariants]
        return consume.clauses(clauses, self._enter(state), state.memory)._replace(view=None)

    def _loop(self, loop: Loop, entry: State) -> None:
        context, run, span = self.context, self.env.run, loop.head.origin.span
        changed = {name: run.fresh(Variable(name, type, span)) for name, type in loop.assigned().items()}
        anywhere = State(
            entry.path, entry.store | {n: v for n, v in changed.items() if n in entry.store}, Memory({})
        )
        ill_formed = check_self_framing(loop.invariants, self._enter(anywhere))
        frame = self._invariants(loop, entry, "invariant.not.established").heap
        if ill_formed or context.is_dead():
            return
        start = anywhere._replace(memory=produce(loop.invariants, self._enter(anywhere), Memory({})))
        outer, self.arriving = self.arriving, {}
        self._block(loop.head, start)
        self._body(loop)
        leaving, self.arriving = self.arriving, outer
        only = sum(map(len, leaving.values())) == 1 and loop.leaves_only_at_head()
        for target, states in leaving.items():
            for path, store, memory in states:
                context.path = entry.path if only else path
                if only:  # No other path goes on, so the exit condition is simply a fact.
                    context.assume(path.literal if path is not entry.path else "true")
                restored = Memory(_union(context, frame, memory.heap))
                self.arriving.setdefault(target, []).append(State(context.path, store, restored))

    def _body(self, loop: Loop) -> None:
        """Unless a jump leaves the body, nothing learnt in it is needed later, and the solver forgets it."""
        context, run, scoped = self.context, self.env.run, loop.leaves_only_at_head()
        labels, branches = dict(run.labels), len(run.branches)
        if scoped:
            context.enter("scope")
        self.run(loop.blocks)
        if loop.head in self.arriving:
            self._invariants(loop, self._join(self.arriving.pop(loop.head)), "invariant.not.preserved")
        if scoped:
            context.leave()
            run.labels = labels
            del run.branches[branches:]


def _union(context: Context, frame: Heap, heap: Heap) -> Heap:
    whole = dict(frame)
    for resource, holding in heap.items():
        merged = held(frame, resource)
        if not merged.chunks and not merged.regions:
            whole[resource] = holding
            continue
        for region in holding.regions:
            merged = add_region(context, merged, region, holding.values)
            assume_valid(context, merged, None, True)
        for chunk in holding.chunks:
            merged = add(context, merged, chunk.args, chunk.amount, chunk.value, True)
        whole[resource] = merged
    return whole
