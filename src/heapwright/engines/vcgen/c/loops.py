"""Translates loops. A loop is cut at its head: the invariant is checked, all that the body may change is
forgotten, and the body must restore the invariant. To test a failed proof, a `Plan` may unroll it instead.
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.engines.vcgen.c import memory, terms
from heapwright.engines.vcgen.c.addresses import derivation
from heapwright.engines.vcgen.c.inference import guesses
from heapwright.engines.vcgen.c.members import MemberTranslator
from heapwright.engines.vcgen.c.memory import EXTENTS, NOW, State
from heapwright.engines.vcgen.c.obligations import ENDLESS, GUESS, UNMODELLED, Cut, Obligation, quoted, title
from heapwright.engines.vcgen.c.steps import WRAPPING
from heapwright.engines.vcgen.c.terms import Smt, conjoin
from heapwright.engines.vcgen.c.triggers import CANDIDATE
from heapwright.forms import commands, logic
from heapwright.forms.commands import Command, Mark
from heapwright.forms.expressions import Constant, Register
from heapwright.forms.specification import Loop
from heapwright.forms.types import INTEGER, POINTER
from heapwright.result import GaveUp


class Plan(NamedTuple):
    dropped: frozenset[tuple[object, ...]] = (
        frozenset()
    )  #: the keys of guesses, and of checks at loops, that failed
    depth: int = 0  #: how often a loop is unrolled or a recursion inlined; 0 for a proof
    opened: Command | None = None  #: with a depth: the only loop or call that is opened up, or else all
    isolates: bool = False  #: no postcondition may use another
    #: A pointer that may be far from every block may be passed to a function that ignores addresses.
    is_lenient: bool = False
    proviso: tuple[Register, ...] = ()  #: the parameters that are taken not to be NULL
    has_body: bool = True  #: false for just the state at entry

    def opens(self, command: Command) -> bool:
        return self.depth > 0 and self.opened in (None, command)


class LoopTranslator(MemberTranslator):
    plan: Plan
    lacks_invariant = False  #: some loop has none
    is_opened = False  #: inside a callee that the plan opens up

    def walk(self, indices: list[int], head: int) -> None:
        """Translates these commands of the activation. `head` is that of the loop whose body they are."""
        raise NotImplementedError

    def loop(self, head: int, body: list[int]) -> None:
        activation = self.activation
        mark = activation.function.code[head]
        loop = (self.specification.loops.get(mark) if isinstance(mark, Mark) else None) or Loop()
        outer: dict[str, State] = {
            name: activation.labels[name]
            for name in ("LoopEntry", "LoopCurrent")
            if name in activation.labels
        }
        self.lacks_invariant |= not loop.invariants
        activation.labels["LoopEntry"] = self.snapshot()
        self._check_invariants(loop, "holds on entry to the loop")
        self._check_pointers(head, body)
        is_opened = self.is_opened or self.plan.opens(mark)
        if not is_opened:
            self.note_cut(Cut(mark))
            self._generalise(head, body, loop)
        turns = []
        for _ in range(self.plan.depth + 1 if is_opened else 1):
            turns.append(self.snapshot())
            activation.labels["LoopCurrent"] = turns[-1]
            activation.arrivals[head] = [self.procedure.current]
            self.walk(body, head)
            self.start(activation.arrivals.pop(head, []))
            if not is_opened:
                for obligation, goal, _ in self._frames(head, body, loop):
                    self.check(goal, obligation, is_kept=False)
                self._check_limits(head, body)
                self._check_pointers(head, body)
                if self.structure.changes_blocks([activation.function.code[index] for index in body]):
                    self.check_balance(turns[-1], mark.position)
            self._check_invariants(loop, "is preserved by the loop")
            self._check_variant(mark, loop, turns[-1])
            if loop.variant is None:
                self.note_ending()
            if (
                self.forgets_clauses
                and loop.variant is None
                and self.function.name in self.specification.contracts
            ):
                self._check_progress(head, body, turns)
        del activation.labels["LoopEntry"], activation.labels["LoopCurrent"]
        activation.labels |= outer

    def _check_invariants(self, loop: Loop, when: str) -> None:
        scope = self.activation.scope({"LoopCurrent": NOW})
        for clause in loop.invariants:
            self.check_clause(
                "invariant", clause, self.theory.in_code(self.activation.function, clause, scope), when
            )

    def _check_variant(self, mark: Command, loop: Loop, current: State) -> None:
        if loop.progress:
            formula = self.theory.formula(loop.progress, self.activation.scope())
            self.check_clause("variant", loop.progress, formula, "holds of each turn of the loop")
            if (self.contract.terminates or loop.is_ghost) and not self.plan.depth:
                doubt = "vcgen does not show that the order of this variant is well-founded"
                self.require(
                    terms.FALSE if loop.is_ghost else terms.negate(self.must_terminate()),
                    mark.position,
                    doubt,
                    "termination",
                )
            return
        if loop.variant is None:
            if loop.is_ghost and not self.plan.depth:
                self.require(terms.FALSE, mark.position, "this ghost loop is not shown to end", "termination")
            elif not self.plan.depth:
                self.check_termination(terms.FALSE, mark.position, "this loop ends: it has no `loop variant`")
            return
        scope = self.activation.scope({"LoopCurrent": NOW})
        old = self.theory.formula(
            loop.variant, self.activation.scope({"Here": current})._replace(state=current)
        )
        falls = terms.descends(old, self.theory.formula(loop.variant, scope))
        claim = f"{quoted(loop.variant)} is not negative, and falls in each turn of the loop"
        part = f"ghost {title(loop.variant)}" if loop.is_ghost else title(loop.variant)
        self.check(falls, Obligation("variant", loop.variant.position, claim, part, loop.variant), False)

    def _check_pointers(self, head: int, body: list[int]) -> None:
        """No invariant can say that a pointer has strayed, so either none has or any may have."""
        registers, mark = self.activation.registers, self.activation.function.code[head]
        live = self.structure.loops(self.activation.function).flow.live[head]
        for register in self._assigned(body) if not self.plan.depth else ():
            if (name := registers.stray_name(register)) and live >> register.index & 1:
                may_stray = (UNMODELLED, mark.position, WRAPPING) in self.plan.dropped
                if not may_stray:
                    self.check_near(register, mark.position)
                self.procedure.assign(name, str(int(may_stray)))

    def _check_progress(self, head: int, body: list[int], turns: list[State]) -> None:
        """A run whose variables come back to earlier values is worth replaying: it may never end."""
        registers, mark = self.activation.registers, self.activation.function.code[head]
        counters = self._counters(head, body)
        repeats = [
            conjoin(memory.same_value(registers.value(r), registers.value(r, turn)) for r in counters)
            for turn in turns
        ]
        may_stay = terms.negate(self.must_terminate()) if self.contract.terminates else terms.FALSE
        goal = terms.disjoin([may_stay, terms.negate(terms.disjoin(repeats))])
        self.check(goal, Obligation(ENDLESS, mark.position, "", ""), False)

    def _check_limits(self, head: int, body: list[int]) -> None:
        """No invariant can speak of the array member that a pointer came from, so that must not change."""
        registers, mark = self.activation.registers, self.activation.function.code[head]
        live = self.structure.loops(self.activation.function).flow.live[head]
        for register in self._assigned(body):
            if registers.limit_names(register) and live >> register.index & 1:
                old, new = (registers.limits(register, s) for s in (self.activation.labels["LoopEntry"], NOW))
                doubt = f"vcgen does not model a loop that moves `{register.name}` to another array member"
                self.require(conjoin(map(terms.equal, old, new)), mark.position, doubt, "memory accesses")

    def _counters(self, head: int, body: list[int]) -> list[Register]:
        """The variables that carry a value from one turn to the next."""
        live = self.structure.loops(self.activation.function).flow.live[head]
        return [register for register in self._assigned(body) if register.name and live >> register.index & 1]

    def _overwritten(self, head: int, body: list[int]) -> list[Register]:
        """The variables that it assigns, and that had a value before it."""
        function = self.activation.function
        order = self.structure.loops(function).order
        earlier = {
            *function.parameters,
            *(function.code[index].target for index in order[: order.index(head)]),
        }
        return [register for register in self._assigned(body) if register.name and register in earlier]

    def _assigned(self, body: list[int]) -> list[Register]:
        code = self.activation.function.code
        targets = dict.fromkeys(code[index].target for index in body)
        return [register for register in targets if register is not None and not register.in_memory]

    def _generalise(self, head: int, body: list[int], loop: Loop) -> None:
        """Goes from the loop's entry to the start of any turn."""
        activation = self.activation
        live = self.structure.loops(activation.function).flow.live[head]
        for register in self._assigned(body):
            if register.name or live >> register.index & 1:
                self.havoc(register, self._stays_in_block(register, body))
                if register.name and register.type.kind == INTEGER:
                    self.assume((CANDIDATE, memory.as_term(activation.registers.value(register))))
        self._renew_blocks(head, body)
        heaps = self.written_by([activation.function.code[index] for index in body])
        self.havoc_heaps(heaps)
        if self.structure.uninitialises([activation.function.code[index] for index in body]):
            self.initialisation.forget()
        elif heaps:
            self.initialisation.advance()
        if EXTENTS in heaps:
            self.keep_stack(activation.labels["LoopEntry"])
        else:
            self.keep_constants(heaps, activation.labels["LoopEntry"])
        for _, _, fact in self._frames(head, body, loop):
            self.assume_unchanged(fact) if terms.quantified(fact)[0] else self.assume(fact)
        scope = activation.scope({"LoopCurrent": NOW})
        for clause in loop.invariants:
            if clause.is_kept:
                self.assume(self.theory.in_code(self.activation.function, clause, scope))

    def _stays_in_block(self, register: Register, body: list[int]) -> bool:
        """Whether the loop only ever moves the pointer."""
        writes = [c for index in body if (c := self.activation.function.code[index]).target is register]
        return register.type.kind == POINTER and all(
            isinstance(c, commands.Assign) and derivation(c.value)[-1] is register for c in writes
        )

    def _renew_blocks(self, head: int, body: list[int]) -> None:
        """A variable in memory that an earlier turn made or ended, as a literal in the loop's test."""
        function = self.activation.function
        inside = [function.code[index] for index in body]
        made = {c.target: c.size for c in inside if isinstance(c, commands.Allocate) and c.target}
        for register, size in made.items():
            if register.in_memory and self.structure.addresses(function).may_hold_block(register, head):
                if not isinstance(size, Constant):
                    raise GaveUp("vcgen does not model an array that lives across turns", inside[0].position)
                unchanged = self.procedure.current
                self.start([unchanged])
                self.release([register])
                ended = self.procedure.current
                self.start([ended])
                self.allocate(register, size.value)
                self.start([unchanged, ended, self.procedure.current])

    def _frames(self, head: int, body: list[int], loop: Loop) -> list[tuple[Obligation, Smt, Smt]]:
        """What the loop leaves as it was at entry: each claim as a goal, and as a fact."""
        activation = self.activation
        code, entry = activation.function.code, activation.labels["LoopEntry"]
        mark, inside = code[head], [code[index] for index in body]
        counters = self._counters(head, body)
        found = []
        for name, guess in guesses(self, loop, inside, counters, entry):
            obligation = Obligation(GUESS, mark.position, f"{activation.function.name} {name}", "")
            found += [(obligation, guess, guess)] if obligation.key not in self.plan.dropped else []
        if loop.assigns is None:
            return found
        obligation = Obligation(
            "assigns", loop.assigns.position, "the loop changes only what it lists", "loop assigns"
        )
        listed = [place.register for place in loop.assigns.locations if isinstance(place, logic.Local)]
        watched = dict.fromkeys([*counters, *self._overwritten(head, body)])
        for register in (register for register in watched if register not in listed):
            same = memory.same_value(*(activation.registers.value(register, state) for state in (NOW, entry)))
            claim = f"the loop leaves `{register.name}` unchanged, which it does not list"
            found.append((obligation._replace(claim=claim), same, same))
        regions = self.theory.regions_of(loop.assigns.locations, activation.scope({"LoopCurrent": NOW}))
        # Blocks that the body allocates do not count, and nothing knows what they held at its start.
        for heap in sorted(self.written_by(inside) - {EXTENTS}):
            found.append(
                (
                    obligation,
                    self.unchanged(heap, entry, regions, entry),
                    self.unchanged(heap, entry, regions),
                )
            )
        return found
