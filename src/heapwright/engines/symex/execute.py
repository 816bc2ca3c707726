"""Executes statements without jumps."""

from __future__ import annotations

from heapwright.deductive.errors import Site
from heapwright.engines.symex import consume, predicates, wands
from heapwright.engines.symex.evaluate import (
    enter_quantifier,
    evaluate,
    evaluate_short,
    instance_of,
    leave_quantifier,
)
from heapwright.engines.symex.holding import Chunk, Holding, add, locate, overwrite
from heapwright.engines.symex.produce import produce
from heapwright.engines.symex.regions import Family, check_injective, invert
from heapwright.engines.symex.snapshots import SNAP
from heapwright.engines.symex.state import Env, Memory, held
from heapwright.forms.viper import Stmt
from heapwright.smt import terms
from heapwright.smt.terms import ONE, at_most, equal, forall, implication, negation, positive


def execute(statement: Stmt, env: Env, memory: Memory) -> Memory:
    """Changes `env.store` in place. A `package` is executed by `control`, since its script may branch."""
    op, args, run = statement.op, statement.args, env.run
    if op == "var":
        env.store.update({variable.name: run.fresh(variable) for variable in statement.bound})
    elif op == "label":
        run.labels[statement.name] = (memory.heap, run.context.path.term)
    elif op == "inhale":
        return produce(args, env, memory)
    elif op == "exhale":
        return consume.consume(args[0], env, memory, env.site)
    elif op == "fold":
        return predicates.fold(args[0], env, memory)
    elif op == "unfold":
        return predicates.unfold(args[0], env, memory)[0]
    elif op == "apply":
        return wands.apply(args[0], env, memory)
    else:
        return _RULES[op](statement, env, memory)
    return memory


def _assert(statement: Stmt, env: Env, memory: Memory) -> Memory:
    if statement.name:
        consume.check_without_assuming(statement.args[0], statement.name, statement.span, env, memory)
        return memory
    after = consume.clauses([(statement.args[0], env.site)], env, memory)
    return Memory(after.readable, None, after.reserves)


def _refute(statement: Stmt, env: Env, memory: Memory) -> Memory:
    context = env.run.context
    failures, context.failures = context.failures, []
    context.enter("scope")
    _assert(statement, env, memory)
    context.leave()
    if context.failures:
        env.run.refuted[statement] = all(gave_up for _, gave_up in context.failures)
    context.failures = failures
    return memory


def _assign(statement: Stmt, env: Env, memory: Memory) -> Memory:
    context, target = env.run.context, statement.targets[0]
    if target.op == "var":
        env.store[target.name] = _stored(statement, env, memory)
        return memory
    resource, args = instance_of(target, env, memory)
    value, holding = _stored(statement, env, memory), held(memory.heap, resource)
    index = locate(context, holding, args)
    if index is None or not context.proves(at_most(ONE, context.resolve(holding.chunks[index].amount))):
        index = None
        context.check(at_most(ONE, holding.total(args)), env.site, "insufficient.permission", target)
    return memory.holding(overwrite(context, holding, args, value, index))


def _stored(statement: Stmt, env: Env, memory: Memory) -> str:
    """The value as a name, so that the solver sees the term even if nothing uses it: it may be a trigger."""
    value = statement.args[0]
    term = evaluate(value, env, memory)
    return (
        term if value.op in ("var", "field") else env.run.context.name(term, env.run.theory.sort(value.type))
    )


def _call(statement: Stmt, env: Env, memory: Memory) -> Memory:
    run, method = env.run, env.run.program.methods[statement.name]
    inner = env.calling(method.parameters, [evaluate_short(arg, env, memory) for arg in statement.args])
    site = Site("call.precondition", statement.span)
    after = consume.clauses([(clause, site) for clause in method.requires], inner, memory)
    results = [run.fresh(result) for result in method.results]
    inner = inner.binding(method.results, results)._replace(old=after.readable, blame=env.site)
    env.store.update(zip([target.name for target in statement.targets], results, strict=True))
    return produce(method.ensures, inner, after._replace(view=None))


def _new(statement: Stmt, env: Env, memory: Memory) -> Memory:
    run, context = env.run, env.run.context
    new = context.fresh("new", "Ref")
    seen = [(value, run.types[name]) for name, value in env.store.items()]
    facts = [negation(equal(new, "null"))]
    for resource, holding in memory.heap.items():
        types = run.signature.types(resource)
        seen += [pair for c in holding.chunks for pair in zip((*c.args, c.value), types, strict=False)]
        if resource.kind == "predicate":
            facts += [
                implication(
                    positive(c.amount), run.signature.nesting.precedes(resource.name, c.value, c.args, new)
                )
                for c in holding.chunks
            ]
        if holding.regions and resource.kind != "wand":
            value = resource.look(holding.values, resource.places)
            unseen = run.signature.nesting.unseen(resource.kind, resource.name, resource.places, value, new)
            is_held = positive(holding.total(resource.places))
            facts.append(forall(resource.binders, implication(is_held, unseen), value))
    for fact in facts + [run.theory.excludes(type, value, new) for value, type in seen]:
        context.assume(fact)
    env.store[statement.targets[0].name] = new
    for field in statement.bound:
        memory = memory.holding(
            add(context, held(memory.heap, run.signature.named(field.name)), (new,), ONE, None, True)
        )
    return memory


def _quasihavoc(statement: Stmt, env: Env, memory: Memory) -> Memory:
    context, (condition, subject) = env.run.context, statement.args
    frame, inner = enter_quantifier(statement.bound, env) if statement.bound else (None, env)
    applies = evaluate(condition, inner, memory)
    outer, context.path = context.path, context.under(applies)
    resource, args = instance_of(subject, inner, memory)
    context.path = outer
    facts = leave_quantifier(frame, [], env) if frame else terms.TRUE
    family = Family(resource, frame.variables if frame else (), applies, args, ONE, [], facts)
    injective = check_injective(context, family, env.site, "quasihavocall.not.injective", subject)
    hit, holding = invert(context, family, injective)[0], held(memory.heap, resource)
    values, chunks = context.fresh("values", SNAP), []
    for chunk in holding.chunks:
        unknown = (
            context.fresh("wand", SNAP) if resource.kind == "wand" else resource.look(values, chunk.args)
        )
        value = context.choose(
            terms.replace(hit, resource.places, chunk.args), unknown, chunk.value, resource.sort
        )
        chunks.append(Chunk(chunk.args, chunk.amount, value))
    if holding.regions:
        after, before = resource.look(values, resource.places), resource.look(holding.values, resource.places)
        context.assume(
            terms.free_forall(
                resource.binders, implication(negation(hit), equal(after, before)), after, before
            )
        )
    return memory.holding(Holding(resource, tuple(chunks), holding.regions, values, context.guard()))


_RULES = {
    "assert": _assert,
    "refute": _refute,
    "assign": _assign,
    "call": _call,
    "new": _new,
    "quasihavoc": _quasihavoc,
}
