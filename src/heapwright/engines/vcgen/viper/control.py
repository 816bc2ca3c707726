"""Translates a method's control-flow graph into blocks of guarded commands, cutting each loop at its head.

A loop's body runs from an arbitrary state that holds just the invariant; the rest is its frame, which
comes back on each way out.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from heapwright.deductive import flow
from heapwright.deductive.errors import Site
from heapwright.engines.vcgen.commands import Block
from heapwright.engines.vcgen.viper import assertions
from heapwright.engines.vcgen.viper.cells import cells_of, with_cells
from heapwright.engines.vcgen.viper.emitter import Emitter
from heapwright.engines.vcgen.viper.permissions import Portion, add, dispensable
from heapwright.engines.vcgen.viper.signature import Resource
from heapwright.engines.vcgen.viper.state import AnyHeap, Env, State, empty
from heapwright.engines.vcgen.viper.statements import Outcome, condition_of, execute
from heapwright.forms.viper import Stmt, Variable
from heapwright.smt.terms import FALSE, TRUE, equal, implication, negation, positive


class _Edge(NamedTuple):
    end: Block
    env: Env
    state: State


def translate_body(body: Stmt, env: Env, state: State) -> Outcome | None:
    """Leaves the procedure at the end of the body, if any path gets there."""
    blocks, exit = flow.control_flow(body)
    graph = _Graph(env.out, exit)
    graph.arriving[blocks[0]] = [_Edge(env.out.procedure.current, env, state)]
    graph.translate(blocks)
    return graph.join([graph.final]) if graph.final else None


class _Graph:
    def __init__(self, out: Emitter, exit: flow.Block) -> None:
        self.out = out
        self.exit = exit
        self.arriving: dict[flow.Block, list[_Edge]] = {}
        self.final: _Edge | None = None

    def translate(self, blocks: list[flow.Block]) -> None:
        for block in blocks:
            if block in self.arriving:
                env, state = self.join(self.arriving.pop(block))
                if block.loop:
                    self._loop(block.loop, env, state)
                else:
                    self._block(block, env, state)

    def join(self, edges: list[_Edge]) -> Outcome:
        """Each edge ends a block of its own, where it assigns the variables on which the edges differ."""
        out, (_, env, first) = self.out, edges[0]
        merged = partial(_merged, out, edges)
        envs, states = [edge.env for edge in edges], [edge.state for edge in edges]
        sort = out.signature.theory.sort
        live = [name for name in env.values if all(name in other.values for other in envs)]
        values = {name: merged([e.values[name] for e in envs], sort(env.types[name])) for name in live}
        labels = {
            name: (state, merged([e.labels.get(name, (state, FALSE))[1] for e in envs], "Bool"))
            for name, (state, _) in {name: label for e in envs for name, label in e.labels.items()}.items()
        }
        held = dict.fromkeys(resource for state in states for resource in state.masks)
        written = held | dict.fromkeys(resource for state in states for resource in state.heaps)
        base = first.base if all(state.base is first.base for state in states) else AnyHeap(out)
        heaps = {r: _merged_array(out, edges, r, State.heap, r.heap_sort, r.sort) for r in written}
        masks = {r: _merged_array(out, edges, r, State.mask, r.mask_sort, "Real") for r in held}
        state = State(base, heaps, masks)
        out.start([edge.end for edge in edges])
        return env._replace(values=values, labels=labels, site=None), state

    def _block(self, block: flow.Block, env: Env, state: State) -> None:
        out = self.out
        for statement in block.statements:
            env, state = execute(statement, env, state)
        if block is self.exit:
            self.final = _Edge(out.procedure.current, env, state)
            return
        condition = condition_of(block.branch, env, state) if block.branch else TRUE
        fork = out.procedure.current
        for successor, value in zip(block.successors, (TRUE, FALSE), strict=False):
            out.start([fork])
            out.assume(equal(condition, value))
            if block.branch:
                out.arms[out.procedure.current] = (block.branch.args[0], condition, value)
            self.arriving.setdefault(successor, []).append(_Edge(out.procedure.current, env, state))

    def _loop(self, loop: flow.Loop, env: Env, state: State) -> None:
        def clauses(id: str) -> assertions.Clauses:
            return [(invariant, Site(id, invariant.span)) for invariant in loop.invariants]

        out, span = self.out, loop.head.origin.span
        changed = [Variable(name, type, span) for name, type in loop.assigned().items() if name in env.values]
        inner = env.having(out.arbitrary(changed))
        with out.gate() as well_formed, out.aside():
            assertions.inhale_contract(loop.invariants, inner, empty(out))
        env.show(state)
        frame = assertions.exhale(clauses("invariant.not.established"), env, state)
        out.assume(well_formed)
        outer, self.arriving = self.arriving, {}
        self._block(loop.head, inner, assertions.inhale(loop.invariants, inner, empty(out)))
        self.translate(loop.blocks)
        if loop.head in self.arriving:
            after, state = self.join(self.arriving.pop(loop.head))
            after.show(state)
            assertions.give(clauses("invariant.not.preserved"), after, state)
        leaving, self.arriving = self.arriving, outer
        for target, edges in leaving.items():
            after, state = self.join(edges)
            state = _restore(out, frame, state)
            self.arriving.setdefault(target, []).append(_Edge(out.procedure.current, after, state))


def _merged(out: Emitter, edges: list[_Edge], values: list[str], sort: str) -> str:
    if len(set(values)) == 1:
        return str(values[0])
    variable = out.variable("joined", sort)
    for edge, value in zip(edges, values, strict=True):
        out.procedure.current = edge.end
        out.procedure.assign(variable, value)
    return f"{{{variable}}}"


def _merged_array(
    out: Emitter, edges: list[_Edge], resource: Resource, of: Callable[[State, Resource], str], *sorts: str
) -> str:
    """Each cell that all the masks have is merged too. `sorts` are the array's and a cell's."""
    arrays = [of(edge.state, resource) for edge in edges]
    if all(array is arrays[0] for array in arrays):
        return arrays[0]
    first, *others = [cells_of(edge.state.mask(resource)) for edge in edges]
    cells = {
        args: _merged(out, edges, [resource.select(array, args) for array in arrays], sorts[1])
        for args in first
        if all(args in other for other in others) and any(args in cells_of(array) for array in arrays)
    }
    return with_cells(dispensable(out, resource, _merged(out, edges, arrays, sorts[0])), cells)


def _restore(out: Emitter, frame: State, state: State) -> State:
    for resource, mask in frame.masks.items():
        if resource not in state.masks:
            state = state.with_mask(resource, mask).with_heap(resource, frame.heap(resource))
            continue
        places = resource.places
        amount = frame.amount(resource, places)
        kept = Portion(resource, places, positive(amount), amount, resource.binders)
        same = equal(frame.value(resource, places), state.value(resource, places))
        if resource.kind == "wand":  # Two instances of a wand have values of their own.
            same = implication(negation(positive(state.amount(resource, places))), same)
        out.assume(kept.forall(implication(kept.condition, same), frame.heap(resource), state.heap(resource)))
        state = add(out, state, kept)
    return state
