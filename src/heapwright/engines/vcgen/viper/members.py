"""Verifies functions, predicates and methods, each as one procedure against the contracts of the others."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from heapwright.budget import Budget
from heapwright.deductive.assertions import directions
from heapwright.deductive.errors import Site
from heapwright.deductive.functions import Supplier, Supply
from heapwright.deductive.nesting import allocates
from heapwright.deductive.results import Member, MemberResult
from heapwright.deductive.termination import Termination
from heapwright.engines.vcgen.viper import assertions, functions, predicates, wands
from heapwright.engines.vcgen.viper.control import translate_body
from heapwright.engines.vcgen.viper.emitter import Emitter, Obligation
from heapwright.engines.vcgen.viper.expressions import translate
from heapwright.engines.vcgen.viper.signature import Signature
from heapwright.engines.vcgen.viper.solving import Search
from heapwright.engines.vcgen.viper.state import Env, Rules, empty
from heapwright.forms.viper import Expr, Function, Method, Predicate, Program, Variable
from heapwright.result import Finding, GaveUp
from heapwright.smt.library import Loader
from heapwright.smt.solver import Solver

_WELL_FORMED = "@well-formed"
_RULES: Rules = {
    "asserting": assertions.asserting,
    "call": partial(functions.apply, reveal=False),
    "reveal": lambda expr, env, state: functions.apply(expr.args[0], env, state, True),
    "unfolding": predicates.unfolding,
    "applying": wands.applying,
}


class Verifier:
    def __init__(self, program: Program, budget: Budget) -> None:
        self._budget = budget
        self._signature = Signature(program)
        self._termination = Termination(program)
        self._solver = Solver()
        build = partial(functions.axioms, self._signature, rules=_RULES, budget=budget)
        self._supplier = Supplier(program, self._signature.functions, build)

    def verify(self, member: Member) -> MemberResult:
        return self._supplier.verify(member, self._attempt)

    def _attempt(self, member: Member, supply: Supply) -> MemberResult:
        signature, search, stop = self._signature, None, ""
        out = Emitter(signature, self._budget, member.name)
        try:
            self._translate(member, out)
            search = Search(self._solver, out, Loader(signature.library, supply))
            search.run()
        except GaveUp as reason:
            stop = str(reason)
        except RecursionError:
            stop = f"{member.span.position}: an expression is nested too deeply"
        if search is None:
            return MemberResult(stop=stop)
        findings = [(finding, gave_up) for origin, finding, gave_up in search.failures if not origin.refute]
        findings += () if stop else _failed_refutations(member, search.failures)
        return MemberResult(tuple(findings), stop, len(out.procedure.origins), search.prover.queries)

    def _translate(self, member: Member, out: Emitter) -> None:
        env = Env(
            out, _RULES, out.arbitrary(member.parameters), {}, [], {p.name: p.type for p in member.parameters}
        )
        env.show(empty(out))
        out.allocates = allocates(member)
        out.inspects_amounts = any(
            n.op in ("perm", "forperm") for e in member.expressions() for n in e.walk()
        )
        if isinstance(member, Function):
            cycle = self._signature.functions.cycle(member.name)
            _function(self._termination.function(member), env._replace(reading=True, cycle=cycle))
        elif isinstance(member, Predicate):
            site = Site("predicate.not.wellformed", member.span)
            for exhaling in directions(*member.expressions()):
                with out.aside():
                    assertions.inhale(
                        member.expressions(), env._replace(site=site, exhaling=exhaling), empty(out)
                    )
        else:
            _method(self._termination.method(member), env)


def _function(function: Function, env: Env) -> None:
    out = env.out
    state = assertions.inhale_contract(function.requires, env, empty(out))
    env = env.having(out.arbitrary([Variable("result", function.type, function.span)]))
    env.types["result"] = function.type
    env.show(state)
    if function.body is not None:
        value = translate(function.body, env.at(Site("function.not.wellformed", function.span)), state)
        out.assume(f"(= {env.values['result']} {value})")
    with out.aside():
        assertions.inhale_contract(function.ensures, env, state)
    if function.body is not None:
        assertions.give([(c, Site("postcondition.violated", c.span)) for c in function.ensures], env, state)


def _method(method: Method, env: Env) -> None:
    out, statements = env.out, method.body.walk() if method.body else []
    variables = [v for statement in statements if statement.op == "var" for v in statement.bound]
    env.types.update({variable.name: variable.type for variable in (*method.results, *variables)})
    env = env.having(out.arbitrary(method.results))
    state = assertions.inhale_contract(method.requires, env, empty(out))
    env = env.labelling("", state)
    with out.gate() as well_formed, out.aside():
        assertions.inhale_contract(method.ensures, env, empty(out))
    if any(statement.op == "goto" for statement in statements):  # A jump may pass over a declaration.
        env = env.having(out.arbitrary(variables))
    end = translate_body(method.body, env, state) if method.body else None
    if end is not None:
        # The body may frame what the contract does not, but not in `old`.
        ensures = [_unless_ill_formed(clause) for clause in method.ensures]
        env = end[0].having({_WELL_FORMED: well_formed})
        env.show(end[1])
        assertions.give([(c, Site("postcondition.violated", c.span)) for c in ensures], env, end[1])


def _unless_ill_formed(clause: Expr) -> Expr:
    if all(node.op != "old" for node in clause.walk()):
        return clause
    return Expr("==>", (Expr("var", (), clause.span, _WELL_FORMED), clause), clause.span)


def _failed_refutations(
    member: Member, failures: list[tuple[Obligation, Finding, bool]]
) -> Iterator[tuple[Finding, bool]]:
    for statement in member.body.walk() if isinstance(member, Method) and member.body else ():
        gave_up = [exhausted for obligation, _, exhausted in failures if obligation.refute is statement]
        if statement.op == "refute" and all(gave_up):
            site = Site("refute.failed", statement.span)
            yield site.finding("refutation.true", statement.args[0]), bool(gave_up)
