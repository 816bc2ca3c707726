"""Heap-dependent functions: their applications, and the axioms that define them.

A function is applied to the snapshot of its precondition, so that framing is congruence (Heule, Kassios,
Müller, Summers, ECOOP 2013). Its axioms only speak of applications whose precondition was established.
A recursive definition unrolls once, and further wherever the predicate that it walks has been opened.
"""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.deductive.errors import Site
from heapwright.deductive.functions import Axioms
from heapwright.deductive.triggers import has_logic, is_pattern
from heapwright.engines.symex import consume, produce
from heapwright.engines.symex import evaluate as values
from heapwright.engines.symex.context import Context
from heapwright.engines.symex.signature import Signature
from heapwright.engines.symex.snapshots import SNAP
from heapwright.engines.symex.state import Definition, Env, Memory, Owner, Run
from heapwright.forms.viper import Expr, Function
from heapwright.smt.library import Axiom
from heapwright.smt.library import symbols as words
from heapwright.smt.terms import TRUE, call, conjunction, equal, forall, implication


def apply(expr: Expr, env: Env, memory: Memory, reveal: bool) -> str:
    run, context = env.run, env.run.context
    function, symbols = run.program.functions[expr.name], run.signature.functions[expr.name]
    sorts = tuple(run.theory.sort(parameter.type) for parameter in function.parameters)
    args = tuple(map(context.shorten, values.evaluate_all(expr.args, env, memory), sorts))
    inner = env.calling(function.parameters, args)._replace(reading=True)
    operands, heap = args, Memory(memory.readable)
    if function.requires and (env.site or symbols.reads_heap):
        site = env.site and Site("application.precondition", expr.span)
        snapshot = consume.snapshot_of(function.requires, inner, heap, site, Owner(args, sorts))[1]
        operands = (snapshot, *args) if symbols.reads_heap else args
    if env.in_trigger:
        unmatchable = symbols.reads_heap and (has_logic(operands[0]) or "(restriction." in operands[0])
        return call(symbols.mentioned, *args) if unmatchable else call(symbols.limited, *operands)
    recursive = run.definition is not None and expr.name in run.definition.cycle
    if run.definition and recursive and symbols.reads_heap:
        run.definition.recursive_calls.append(operands[0])
    term = call(symbols.limited if recursive else symbols.full, *operands)
    context.frames[-1].calls.append(term)
    if symbols.defined:
        context.assume(call(symbols.defined, *operands))
    if reveal and function.opaque and not recursive:
        context.assume(call(symbols.revealed, *operands))
    if expr.name in run.hypotheses:
        hypotheses, run.hypotheses = run.hypotheses, run.hypotheses - {expr.name}
        inner.store["result"] = term
        produce.produce(function.ensures, inner._replace(exhaling=False), heap)
        run.hypotheses = hypotheses
    return term


def axioms(signature: Signature, function: Function, budget: Budget) -> Axioms:
    symbols, library = signature.functions[function.name], signature.library
    run = Run(signature, Context(library, None, budget, symbols.full + "."))
    gathered = run.definition = Definition(signature.functions.cycle(function.name), [], [])
    parameters = run.binders(function.parameters)
    binders = [(run.context.constant("heap", SNAP), SNAP)] * symbols.reads_heap + parameters
    names = [name for name, _ in binders]
    full, limited = call(symbols.full, *names), call(symbols.limited, *names)
    mentioned = call(symbols.mentioned, *names[symbols.reads_heap :])

    def axiom(body: str, needs: list[str], *patterns: str) -> Axiom:
        return Axiom(forall(binders, body, *patterns), tuple(frozenset((symbol,)) for symbol in needs))

    links = [
        axiom(equal(full, limited), [symbols.full], full),
        axiom(mentioned, [symbols.mentioned], limited),
    ]
    frame = run.context.enter("function", binders)
    env = Env(run, {}, reading=True).binding(function.parameters, names[symbols.reads_heap :])
    memory = produce.produce(function.requires, env, Memory({}), names[0] if symbols.reads_heap else None)
    defined = call(symbols.defined, *names) if symbols.defined else TRUE
    env.store["result"] = limited
    ensures = [values.evaluate(clause, env, memory) for clause in function.ensures]
    post = conjunction([*frame.facts, *ensures])
    laws = [axiom(implication(defined, post), [symbols.limited], limited)] if ensures or frame.facts else []
    if function.body is not None:
        start = len(frame.facts)
        gathered.descents.clear()
        value = values.evaluate(function.body, env, memory)
        definition = implication(defined, conjunction([*frame.facts[start:], equal(full, value)]))
        if function.opaque:
            revealed = call(symbols.revealed, *names)
            laws.append(axiom(implication(revealed, definition), [symbols.revealed], f"{revealed} {full}"))
        else:
            unrolled = [f"{limited} {opened}" for opened in gathered.descents if _is_closed(opened, names)]
            laws.append(axiom(definition, [symbols.full], full, *unrolled))
    return links, laws


def _is_closed(opened: str, names: list[str]) -> bool:
    """Whether an unfolded predicate can be a trigger: it depends on the function's parameters only."""
    inner = [word for word in words(opened) if word.endswith("!") and not word.startswith("term.")]
    return is_pattern([opened], []) and bool(inner) and all(word in names for word in inner)
