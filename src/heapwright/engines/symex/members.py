"""Verifies functions, predicates and methods, each on its own against the contracts of the others."""

from __future__ import annotations

from functools import partial
from itertools import takewhile

from heapwright.budget import Budget
from heapwright.deductive.assertions import directions
from heapwright.deductive.errors import Site
from heapwright.deductive.functions import Supplier, Supply
from heapwright.deductive.nesting import allocates
from heapwright.deductive.results import Member, MemberResult
from heapwright.deductive.termination import Termination
from heapwright.engines.symex import consume, functions
from heapwright.engines.symex.context import Context
from heapwright.engines.symex.control import run_body
from heapwright.engines.symex.counterexample import explain
from heapwright.engines.symex.evaluate import evaluate
from heapwright.engines.symex.produce import check_self_framing, produce, produce_contract
from heapwright.engines.symex.prover import Prover
from heapwright.engines.symex.signature import Signature
from heapwright.engines.symex.state import Env, Memory, Run
from heapwright.forms.viper import Function, Method, Predicate, Program, Variable
from heapwright.result import GaveUp
from heapwright.smt.library import Loader


class Verifier:
    def __init__(self, program: Program, budget: Budget) -> None:
        self._budget = budget
        self._signature = Signature(program)
        self._termination = Termination(program)
        self._prover = Prover(budget)
        build = partial(functions.axioms, self._signature, budget=budget)
        self._supplier = Supplier(program, self._signature.functions, build)

    def verify(self, member: Member) -> MemberResult:
        return self._supplier.verify(member, self._attempt)

    def _attempt(self, member: Member, supply: Supply) -> MemberResult:
        signature, prover = self._signature, self._prover
        run = Run(signature, Context(signature.library, prover, self._budget))
        run.allocates = allocates(member)
        run.context.describe = partial(explain, run)
        prover.start(Loader(signature.library, supply))
        stop = ""
        try:
            if isinstance(member, Function):
                run.hypotheses = signature.functions.cycle(member.name)
                _function(self._termination.function(member), run)
            elif isinstance(member, Predicate):
                _predicate(member, run)
            else:
                _method(self._termination.method(member), run)
        except GaveUp as reason:
            stop = str(reason)
        except RecursionError:
            stop = f"{member.span.position}: an expression is nested too deeply"
        finally:
            prover.close()
            run.context.prover = None  # The run is cyclic garbage, and must not keep Z3's memory alive.
        return MemberResult(tuple(run.context.failures), stop, run.steps, prover.queries)


def _start(run: Run, variables: tuple[Variable, ...]) -> Env:
    run.types.update({variable.name: variable.type for variable in variables})
    env = Env(run, {variable.name: run.fresh(variable) for variable in variables})
    run.current = (env.store, {})
    return env


def _predicate(predicate: Predicate, run: Run) -> None:
    env = _start(run, predicate.parameters).at(Site("predicate.not.wellformed", predicate.span))
    for exhaling in directions(*predicate.expressions()):
        run.context.enter("scope")
        produce(predicate.expressions(), env._replace(exhaling=exhaling), Memory({}))
        run.context.leave()


def _function(function: Function, run: Run) -> None:
    env = _start(run, function.parameters)._replace(reading=True)
    memory = produce_contract(function.requires, env, Memory({}))
    run.current, run.types["result"] = (env.store, memory.heap), function.type
    result = env.store["result"] = run.fresh(Variable("result", function.type, function.span))
    site = Site("function.not.wellformed", function.span)
    if function.body is not None:
        run.context.assume(f"(= {result} {evaluate(function.body, env.at(site), memory)})")
    check_self_framing(function.ensures, env, memory)
    if function.body is not None:
        consume.clauses([(c, Site("postcondition.violated", c.span)) for c in function.ensures], env, memory)


def _method(method: Method, run: Run) -> None:
    context, env = run.context, _start(run, method.parameters + method.results)
    memory = produce_contract(method.requires, env, Memory({}))
    env = env._replace(old=memory.heap)
    ensures = method.ensures
    if check_self_framing(ensures, env):  # The body may frame what the contract does not, but not in `old`.
        ensures = tuple(takewhile(lambda clause: all(node.op != "old" for node in clause.walk()), ensures))
    if method.body is None:
        return
    statements = method.body.walk()
    variables = [
        variable for statement in statements if statement.op == "var" for variable in statement.bound
    ]
    run.types.update({variable.name: variable.type for variable in variables})
    if any(statement.op == "goto" for statement in statements):  # A jump may pass over a declaration.
        env.store.update({variable.name: run.fresh(variable) for variable in variables})
    end = run_body(method.body, env, memory)
    if end is not None:
        context.path, run.current = end.path, (end.store, end.memory.heap)
        clauses = [(clause, Site("postcondition.violated", clause.span)) for clause in ensures]
        consume.clauses(clauses, env._replace(store=end.store), end.memory)
    for statement in statements:
        if statement.op == "refute" and run.refuted.get(statement, True):
            finding = Site("refute.failed", statement.args[0].span).finding(
                "refutation.true", statement.args[0]
            )
            context.failures.append((finding, statement in run.refuted))
