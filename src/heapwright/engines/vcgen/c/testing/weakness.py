"""Explains an obligation that no proof and no counterexample settles.

If it holds, on short runs, once one loop or one call is replaced by its code, then the annotations of
that loop or that callee are what is too weak.
"""

from __future__ import annotations

from heapwright.budget import OutOfSteps
from heapwright.engines.vcgen.c.context import Context
from heapwright.engines.vcgen.c.loops import Plan
from heapwright.engines.vcgen.c.obligations import Cut, Obligation
from heapwright.engines.vcgen.c.strategy import whole
from heapwright.engines.vcgen.c.translation import Translation
from heapwright.engines.vcgen.prover import Failure
from heapwright.result import Finding
from heapwright.semantics.narration import Narrator
from heapwright.semantics.witness import Witness

_DEPTH = 2
_TRANSLATION_STEPS = 3000
_MOST_CUTS = 6


class Diagnosis:
    def __init__(self, context: Context, translation: Translation, plan: Plan) -> None:
        self._context = context
        self._translation = translation
        self._plan = plan

    def doubt(self, obligation: Obligation, failure: Failure) -> str:
        """Why the obligation may yet follow from the annotations, if there is a reason."""
        context, function = self._context, self._translation.function
        undefined = context.strategy.background.undefined
        if context.unproved:
            cause = f"it may need the lemma `{context.unproved[0].clause.name}`, which is not proved"
        elif unread := self._translation.unread or context.unread_axiom:
            cause = f"it may need a clause that says nothing here ({unread})"
        elif undefined:
            cause = f"no argument of `{undefined[0].name}` is seen to fall, so its definition is not used"
        elif self._translation.is_approximate:
            cause = (
                "the function uses what is modelled only in part, such as floating point, casts or `malloc`"
            )
        elif any(variable.is_library_state for variable in context.structure.statics_of(function)):
            cause = "vcgen knows nothing of the state of the C library"
        elif not context.is_specified(function):
            cause = f"`{function.name}` has no contract; it may need a `requires`"
        elif failure.exhausted:
            cause = "the solver reached its limit; an `assert` or a lemma on the way may help"
        else:
            return ""
        return f"{obligation.position}: cannot prove that {claim_of(obligation, self._context)}: {cause}"

    def finding(self, obligation: Obligation) -> Finding:
        cuts = obligation.cuts[::-1]
        culprits = [cut for cut in cuts[:_MOST_CUTS] if self._has_code(cut) and self._mends(cut, obligation)]
        if culprits:
            note = f"{_describe(culprits[0])} is too weak: the code itself meets this on short runs"
        elif cuts:
            suspects = [cut for cut in cuts if not self._has_code(cut)] or cuts
            note = f"{', or '.join(dict.fromkeys(map(_describe, suspects)))} may be too weak"
        else:
            note = "the `requires` may be too weak, or a lemma may be missing"
        notes = ("no small input breaks it", note) if obligation.id != "variant" or obligation.clause else ()
        name = obligation.clause.name if obligation.clause else ""
        return Finding(
            obligation.id,
            obligation.position,
            f"cannot prove that {claim_of(obligation, self._context)}",
            (),
            notes,
            name,
        )

    def _has_code(self, cut: Cut) -> bool:
        return not cut.callee or bool(self._context.structure.program.functions[cut.callee].code)

    def _mends(self, cut: Cut, obligation: Obligation) -> bool:
        context, plan = self._context, self._plan._replace(depth=_DEPTH, opened=cut.command)
        try:
            budget = context.budget.share(_TRANSLATION_STEPS)
            opened = Translation(context.theory, context.structure, self._translation.function, plan, budget)
        except OutOfSteps:
            return False
        origins = opened.procedure.origins
        with context.strategy.prover(opened.procedure) as prover:
            same = [number for number in prover.assertions if origins[number].key == obligation.key]
            return bool(same) and prover.proves_all(same, whole(len(prover.assertions)))


def claim_of(obligation: Obligation, context: Context) -> str:
    if obligation.clause is not None:
        return obligation.claim
    narrator = Narrator(context.structure.program, context.budget, Witness())
    return obligation.claim.replace("{}", f"`{narrator.quote(obligation.position)}`", 1)


def _describe(cut: Cut) -> str:
    if cut.callee:
        return f"the contract of `{cut.callee}`"
    return f"the invariant of the loop on line {cut.command.position.line}"
