"""Heap-dependent functions: their applications, and the axioms that define and frame them.

A function is applied to whole heaps, and depends on them only through the snapshot of its precondition
(Heule, Kassios, Müller, Summers, ECOOP 2013). Its axioms only speak of applications whose precondition was
established. A recursive definition unrolls once, and further wherever the predicate that it walks has been
folded or unfolded.
"""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.deductive.errors import Site
from heapwright.deductive.functions import Axioms
from heapwright.deductive.triggers import is_pattern
from heapwright.engines.vcgen.viper import accesses, assertions, expressions, snapshots
from heapwright.engines.vcgen.viper.emitter import Emitter, Frame
from heapwright.engines.vcgen.viper.signature import SNAPSHOT, Signature
from heapwright.engines.vcgen.viper.state import Env, Rules, State, empty
from heapwright.forms.viper import Expr, Function, is_pure
from heapwright.forms.viper_lets import needs_amounts
from heapwright.smt.library import Axiom
from heapwright.smt.library import symbols as words
from heapwright.smt.terms import TRUE, call, conjunction, equal, forall, free_forall, implication


def apply(expr: Expr, env: Env, state: State, reveal: bool) -> str:
    out = env.out
    function, symbols = out.signature.program.functions[expr.name], out.signature.functions[expr.name]
    args = [expressions.translate_short(arg, env, state) for arg in expr.args]
    inner = env.calling(function.parameters, args)._replace(reading=True)
    if env.in_trigger:
        return _pattern(function, args, inner, state)
    if env.site is not None:
        site = Site("application.precondition", expr.span)
        assertions.give([(clause, site) for clause in function.requires], inner, state.readable())
    operands, recursive = [*map(state.heap, out.signature.reads[expr.name]), *args], expr.name in env.cycle
    in_axiom = out.definitions is not None
    term = call(symbols.limited if recursive and in_axiom else symbols.full, *operands)
    if out.frames:
        out.frames[-1].calls.append(term)
    if symbols.defined:
        out.assume(call(symbols.defined, *operands))
    if reveal and function.opaque and not (recursive and in_axiom):
        out.assume(call(symbols.revealed, *operands))
    if recursive and not in_axiom:  # The induction hypothesis.
        inner = inner.having({"result": term})._replace(exhaling=False, cycle=env.cycle - {expr.name})
        assertions.inhale(function.ensures, inner, state.readable())
    return term


def _framed(function: Function, args: list[str], env: Env, state: State) -> str:
    """The application, in terms of the snapshot of its precondition."""
    signature, name = env.out.signature, env.out.signature.functions[function.name].full
    sorts = [signature.theory.sort(parameter.type) for parameter in function.parameters]
    held = snapshots.permissions_in(function.requires, env, state)
    snapshot = snapshots.snapshot(name, list(zip(args, sorts, strict=True)), held, env, state)
    signature.library.function(f"{name}%framed", [SNAPSHOT, *sorts], signature.theory.sort(function.type))
    return call(f"{name}%framed", snapshot, *args)


def _pattern(function: Function, args: list[str], env: Env, state: State) -> str:
    """Matches the applications in all heaps that agree on the snapshot, or in any if that is no pattern."""
    symbols, resources = env.out.signature.functions[function.name], env.out.signature.reads[function.name]
    if resources and not any(
        n.op == "forall" and not is_pure(n) for e in function.requires for n in e.walk()
    ):
        framed = _framed(function, args, env._replace(is_operand=True), state)
        if is_pattern([framed], []):
            return framed
    if env.is_operand or not resources:
        return call(symbols.limited, *map(state.heap, resources), *args)
    return call(symbols.mentioned, *args)


def axioms(signature: Signature, function: Function, rules: Rules, budget: Budget) -> Axioms:
    definition = _Definition(signature, function, rules, budget)
    return definition.links, definition.laws


class _Definition:
    def __init__(self, signature: Signature, function: Function, rules: Rules, budget: Budget) -> None:
        out = Emitter(signature, budget, function.name + "%axioms", for_axioms=True)
        self._function = function
        symbols = self._symbols = signature.functions[function.name]
        heaps = {
            resource: out.binder("heap", resource.heap_sort) for resource in signature.reads[function.name]
        }
        parameters = out.binders(function.parameters)
        args = [name for name, _ in parameters]
        self.links: list[Axiom] = []
        self.laws: list[Axiom] = []
        with out.binding([*heaps.values(), *parameters]) as frame:
            self._frame: Frame = frame
            self._full, self._limited = call(symbols.full, *frame.names), call(symbols.limited, *frame.names)
            env = Env(out, rules, {"result": self._limited}, {}, [], {}, reading=True)
            env = env.binding(function.parameters, args)._replace(
                cycle=signature.functions.cycle(function.name)
            )
            state = empty(out)._replace(heaps={resource: name for resource, (name, _) in heaps.items()})
            if any(map(needs_amounts, function.expressions())):
                state = accesses.walk(function.requires, env, state, None, assertions.gain)
            self._link(env, state, args)
            self._define(env, state)
        self.links += [Axiom(definition, ()) for definition in out.definitions or ()]

    def _axiom(self, body: str, needs: str, *patterns: str) -> Axiom:
        return Axiom(forall(self._frame.binders, body, *patterns), (frozenset((needs,)),))

    def _add_link(self, body: str, needs: str, pattern: str) -> None:
        """Links cannot loop, so they do not count towards the limit on chains of instances."""
        self.links.append(Axiom(free_forall(self._frame.binders, body, pattern), (frozenset((needs,)),)))

    def _where_defined(self, *claims: str) -> str:
        """Also claims the facts that were collected since the last time."""
        facts, self._frame.facts = self._frame.facts, {}
        defined = call(self._symbols.defined, *self._frame.names) if self._symbols.defined else TRUE
        return implication(defined, conjunction([*facts, *claims]))

    def _link(self, env: Env, state: State, args: list[str]) -> None:
        symbols, limited = self._symbols, self._limited
        self._add_link(equal(self._full, limited), symbols.full, self._full)
        if env.out.signature.reads[self._function.name]:
            framed = _framed(self._function, args, env, state)
            self._add_link(self._where_defined(equal(limited, framed)), symbols.limited, limited)
            self._add_link(call(symbols.mentioned, *args), symbols.mentioned, limited)

    def _define(self, env: Env, state: State) -> None:
        function, symbols, full = self._function, self._symbols, self._full
        post = self._where_defined(*[expressions.translate(e, env, state) for e in function.ensures])
        self.laws.append(self._axiom(post, symbols.limited, self._limited))
        if function.body is None:
            return
        descents: list[str] = []
        value = expressions.translate(function.body, env._replace(descents=descents), state)
        definition = self._where_defined(equal(full, value))
        if function.opaque:
            revealed = call(symbols.revealed, *self._frame.names)
            law = implication(revealed, definition)
            self.laws.append(self._axiom(law, symbols.revealed, f"{revealed} {full}"))
        else:
            unrolled = [f"{self._limited} {opened}" for opened in descents if self._is_trigger(opened)]
            self.laws.append(self._axiom(definition, symbols.full, full, *unrolled))

    def _is_trigger(self, opened: str) -> bool:
        """Whether an unfolded instance depends on the function's parameters only."""
        bound = [word for word in words(opened) if word.endswith("%")]
        return is_pattern([opened], []) and all(word in self._frame.names for word in bound)
