"""What the search and the proofs have shown of each operation, and whether a proof says enough to count."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.analysis.open_checks import Doubt, Place
from heapwright.clients.blame import ClientFault
from heapwright.clients.library import Library
from heapwright.clients.preconditions import Precondition
from heapwright.clients.proof import Proof, Verdict
from heapwright.clients.roles import Operation
from heapwright.clients.search import Search
from heapwright.forms.commands import Access, Bulk, Call, Command, Free

_NOT_IN_TIME = "no invariant was found in time for the states that it builds"


class Judgement(NamedTuple):
    verdict: Verdict
    proof: Proof
    requires: Precondition | None
    relies_on: tuple[str, ...]  #: the functions that are not proved, and may change what it works on
    missing: list[Operation]  #: those of them of whose results some were left out
    unclosed: list[Operation]  #: those that may lead out of the invariant in any way
    doubts: dict[Place, Doubt]
    reason: str  #: why it is not proved, if that is more than its open checks
    is_hollow: bool  #: no client reaches it, or none with all its objects

    @property
    def is_proof(self) -> bool:
        return not self.doubts and not self.reason

    @property
    def is_whole(self) -> bool:
        """Whether it was run on every case, and with each of its objects, so that its other checks count."""
        return not self.verdict.is_partial and not self.is_hollow


class Evidence:
    def __init__(self, search: Search, is_strict: bool) -> None:
        self._is_strict = is_strict
        self.search = search
        self.judgements: dict[Operation, Judgement] = {}
        self._all: dict[Operation, list[Judgement]] = {}  # the latest of each proof
        self.obstacle = ""  #: why a proof did not begin

    def faults(self, operation: Operation) -> list[ClientFault]:
        return [fault for fault in self.search.faults if fault.operation is operation]

    def is_refuted(self, operation: Operation) -> bool:
        return any(fault.is_certain or self._is_strict for fault in self.faults(operation))

    def needs_precondition(self, operation: Operation) -> bool:
        return bool(self.faults(operation)) and not self.is_refuted(operation)

    def is_proved(self, operation: Operation) -> bool:
        """Under its precondition, if it has one. No faulty call that is known may meet that."""
        judgement = self.judgements.get(operation)
        if judgement is None or not judgement.is_proof or self.is_refuted(operation):
            return False
        atoms = judgement.requires.atoms if judgement.requires else ()
        calls = self.search.blame.bad_calls.get(operation, [])
        return not any(all(atom.holds(call) for atom in atoms) for call in calls)

    def is_judged(self, operation: Operation) -> bool:
        """Whether some proof has run it on every case."""
        judgement = self.judgements.get(operation)
        return judgement is not None and judgement.is_whole

    def is_doubtful(self, operation: Operation) -> bool:
        """Whether a longer search may still find a fault."""
        return not self.is_proved(operation) or bool(self.judgements[operation].missing)

    def is_settled(self, operation: Operation) -> bool:
        return self.is_refuted(operation) or self.is_proved(operation)

    def add(
        self,
        library: Library,
        proof: Proof,
        verdicts: dict[Operation, Verdict],
        wanted: list[Operation],
        required: dict[Operation, Precondition],
    ) -> None:
        """Keeps for each operation the judgement with the fewest open checks."""
        reached = set[Command]().union(*(verdict.reached for verdict in verdicts.values()))
        builders = {
            each: verdict
            for each, verdict in verdicts.items()
            if each.writes or each.result or not verdict.is_closed or library.is_opaque(each)
        }
        lenders = {each: self._lenders(each) for each in builders}
        for operation in wanted:
            verdict = verdicts[operation]
            near = {
                each: found
                for each, found in builders.items()
                if each is not operation
                and (library.may_affect(each, operation) or not lenders[each].isdisjoint(operation.groups))
            }
            unproved = [each.name for each, found in near.items() if not found.is_proof and not each.pattern]
            unproved += [
                function.name for function in library.unusable if operation.held() or operation.groups
            ]
            takes_handle = any(
                kind.owners and kind.suits(role) for kind in self.search.kinds() for role in operation.held()
            )
            missing = [
                each
                for each, found in near.items()
                if found.obstacle
                or not found.is_closed
                or (takes_handle and not found.has_all_handles)
                or (each in required and not found.enters(each))
            ]
            unclosed = missing
            missing = [
                each for each in missing if each not in proof.left_out or not proof.left_out[each].is_suspect
            ]
            doubts = verdict.doubts | self._gaps(
                library, operation, verdict, reached, missing, operation in required
            )
            reason = verdict.obstacle if verdict.is_partial or not doubts else ""
            is_unreached = not verdict.enters(operation)
            is_hollow = is_unreached or not verdict.given.issuperset(operation.held())
            if is_unreached:
                reason = reason or "no client reaches it"
            elif is_hollow:
                reason = reason or "no client was found that comes by each of its arguments"
            elif not verdict.is_closed and not reason:
                reason = proof.left_out[operation].reason if operation in proof.left_out else _NOT_IN_TIME
            trusted = tuple(sorted(unproved))
            new = Judgement(
                verdict, proof, required.get(operation), trusted, missing, unclosed, doubts, reason, is_hollow
            )
            old = self.judgements.get(operation)
            earlier = self._all[operation] = [
                each for each in self._all.get(operation, []) if each.proof is not proof
            ]
            earlier += (
                [old]
                if old is not None and old.proof is proof and verdict.is_partial and not old.is_proof
                else []
            )
            earlier.append(new)
            standing = [each for each in earlier if not any(_overrules(other, each) for other in earlier)]
            self.judgements[operation] = min(reversed(standing or earlier), key=_rank)

    def reconcile(self) -> None:
        """A function that one proof trusts to keep its invariant is not proved by keeping another one.

        Either it is not proved, or those that trust it are not: whichever are fewer.
        """
        for proof in reversed(dict.fromkeys(each.proof for each in self.judgements.values())):
            conflicts = {each: self._trusted_elsewhere(each) for each in self.judgements}
            conflicts = {
                each: found
                for each, found in conflicts.items()
                if found and self.judgements[each].proof is proof
            }
            trusted = {other: each for each, found in conflicts.items() for other in found}
            for operation, found in conflicts.items() if len(conflicts) < len(trusted) else ():
                self._withdraw(
                    operation,
                    f"no invariant was found on which it is proved, and that `{found[0].name}` keeps",
                )
            for other, operation in trusted.items() if len(conflicts) >= len(trusted) else ():
                self._withdraw(
                    other, f"no invariant was found that it keeps, and on which `{operation.name}` is proved"
                )

    def _trusted_elsewhere(self, operation: Operation) -> list[Operation]:
        judgement, proofs = (
            self.judgements[operation],
            [each.proof for each in self._all[operation] if each.is_proof],
        )
        others = [
            each for each in judgement.unclosed if each in self.judgements and self.judgements[each].is_proof
        ]
        is_precise = judgement.is_proof and not judgement.proof.cuts
        return [each for each in others if is_precise and self.judgements[each].proof not in proofs]

    def _withdraw(self, operation: Operation, reason: str) -> None:
        self.judgements[operation] = self.judgements[operation]._replace(reason=reason)

    def _lenders(self, operation: Operation) -> set[object]:
        """What its arguments may point into, such as globals that it does not mention."""
        kinds = [kind for kind in self.search.kinds() if any(map(kind.suits, operation.held()))]
        return {owner for kind in kinds for owner in kind.owners}

    def _gaps(
        self,
        library: Library,
        operation: Operation,
        verdict: Verdict,
        reached: set[Command],
        missing: list[Operation],
        is_narrowed: bool,
    ) -> dict[Place, Doubt]:
        """Checks that the proof does not reach, though a client does, or may after a call left out."""
        gaps: dict[Place, Doubt] = {}
        seen = set() if is_narrowed else self.search.reached[operation] - verdict.reached
        for function in library.functions_of(operation) if seen or missing else []:
            covered = verdict.reached if function is operation.function and not is_narrowed else reached
            for command in filter(library.must_be_reached, function.code):
                is_unreached = (
                    bool(missing)
                    and command not in covered
                    and isinstance(command, Access | Bulk | Call | Free)
                )
                if command in seen or is_unreached:
                    after = f"`{missing[0].name}`, which" if missing else "a call that"
                    message = f"{{}} is reached, if at all, only after {after} is not proved"
                    gaps[function.name, command] = Doubt(
                        command.position, "unchecked", message, command in seen and not gaps
                    )
        return gaps


def _overrules(one: Judgement, other: Judgement) -> bool:
    """An alarm counts against a proof that may have left out states which the alarm's own invariant has."""
    has_alarm = bool(one.verdict.alarms) and one.requires == other.requires and not one.proof.cuts
    is_better = any(each.writes and each not in one.missing for each in other.missing)
    return other.is_proof and has_alarm and (not one.missing if other.proof.cuts else is_better)


def _rank(judgement: Judgement) -> tuple[bool, bool, int]:
    return (not judgement.is_proof, not judgement.is_whole, len(judgement.doubts))
