"""Viper: the front end, then each member through a deductive engine."""

from __future__ import annotations

from collections.abc import Callable
from time import process_time

from heapwright.budget import Budget, OutOfTime
from heapwright.deductive.results import Member, MemberResult, summarise
from heapwright.forms.viper import Program
from heapwright.frontends.viper import load
from heapwright.options import Options
from heapwright.processes import Death, map_isolated
from heapwright.result import Position, Rejected, Result

#: The members that remain after this much CPU time are worth the cost of forking workers.
_SECONDS_BEFORE_FORKING = 0.15


def check(path: str, options: Options, budget: Budget) -> Result:
    return verify(load(path), options, budget)


def verify(program: Program, options: Options, budget: Budget) -> Result:
    """Verifies a checked program, such as one from `frontends.viper.parse`, with `options.engine`."""
    members = [member for member in program.members() if options.function in ("", member.name)]
    if options.function and not members:
        raise Rejected(Position(program.file), f"there is no member `{options.function}`", "usage")
    engine, verify_member = _engine(program, options, budget)
    outcomes: list[MemberResult] = []
    started = process_time()
    for member in members:
        if (
            options.jobs > 1
            and len(members) - len(outcomes) > 1
            and process_time() - started > _SECONDS_BEFORE_FORKING
        ):
            outcomes += _in_parallel(members[len(outcomes) :], verify_member, options.jobs, budget)
            break
        outcomes.append(verify_member(member))
    return summarise(program, engine, list(zip(members, outcomes, strict=True)))


def _engine(
    program: Program, options: Options, budget: Budget
) -> tuple[str, Callable[[Member], MemberResult]]:
    if options.engine == "vcgen":
        from heapwright.engines.vcgen.viper import members

        return "vcgen", members.Verifier(program, budget).verify
    from heapwright.engines.symex.members import Verifier

    return "symex", Verifier(program, budget).verify


def _in_parallel(
    members: list[Member], verify_member: Callable[[Member], MemberResult], jobs: int, budget: Budget
) -> list[MemberResult]:
    def work(index: int) -> MemberResult | Exception:
        try:
            return verify_member(members[index])
        except Exception as error:  # The caller reports it, as it would without workers.
            return error

    outcomes = [MemberResult()] * len(members)
    for index, answer in map_isolated(work, len(members), jobs, budget.seconds_left() + 0.1):
        if isinstance(answer, Exception):
            raise answer
        if isinstance(answer, Death):
            stop = str(OutOfTime(budget.seconds)) if answer.timed_out else f"its worker died ({answer})"
            answer = MemberResult(stop=stop, has_crashed=not answer.timed_out)
        outcomes[index] = answer
    return outcomes
