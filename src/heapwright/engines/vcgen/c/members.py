"""Carries the bounds of an array member across a call by contract.

The callee was proved for blocks of any size, so it touches only what its `requires` makes valid. For
`fill(s->name, n)` it is therefore enough that the range which `fill` requires lies in `name`.
"""

from __future__ import annotations

from heapwright.engines.vcgen.c import terms
from heapwright.engines.vcgen.c.contracts import ContractTranslator
from heapwright.engines.vcgen.c.expressions import Limits
from heapwright.engines.vcgen.c.memory import NOW, Pointer, Value
from heapwright.engines.vcgen.c.objects import required_objects
from heapwright.engines.vcgen.c.obligations import Obligation
from heapwright.forms.commands import Call
from heapwright.forms.expressions import Register
from heapwright.forms.program import Function
from heapwright.result import GaveUp


class MemberTranslator(ContractTranslator):
    def check_members(
        self, call: Call, callee: Function, arguments: list[Value], limits: list[Limits]
    ) -> None:
        if self.may_load_member:
            self._refuse_loaded_pointers(callee, arguments)
        for index, (argument, own) in enumerate(zip(arguments, limits, strict=True)):
            if own == Limits() or not isinstance(argument, Pointer):
                continue
            # A name of its own for the block tells its regions from those of other pointers into the block.
            mark = self.theory.fresh()
            marked = [*arguments[:index], Pointer(mark, argument.offset), *arguments[index + 1 :]]
            for region, _ in required_objects(self.theory, callee, self.scope_of_call(callee, marked)):
                if region.first.block == mark:
                    inside = terms.implies(region.is_valid(NOW, False), own.hold(region))
                    goal = terms.substitute(inside, {mark: argument.block})
                    claim = f"what `{callee.name}` requires to be valid stays in the array that it is given"
                    obligation = Obligation("precondition", call.position, claim, "preconditions of calls")
                    self.check(terms.forall(terms.free_variables(goal), goal), obligation, is_kept=False)

    def _refuse_loaded_pointers(self, callee: Function, arguments: list[Value]) -> None:
        """A pointer that the callee finds in memory has lost its bounds there."""
        given = [argument.block for argument in arguments if isinstance(argument, Pointer)]
        for region, _ in required_objects(self.theory, callee, self.scope_of_call(callee, arguments)):
            if region.first.block not in given and not isinstance(region.first.block, int):
                raise GaveUp(
                    f"`{callee.name}` finds a pointer in memory, which may be bound to an array member"
                )

    def inherit_limits(
        self, callee: Function, arguments: list[Value], limits: list[Limits], result: Register
    ) -> None:
        """A result in the block of an argument may have come from it."""
        registers = self.activation.registers
        pointer = registers.value(result)
        if not registers.limit_names(result) or not isinstance(pointer, Pointer):
            return
        if self.may_load_member or any(each.keeps_member for each in self.structure.uses_addresses(callee)):
            self.set_limits(result, None)
            return
        found = Limits()
        for argument, own in zip(arguments, limits, strict=True):
            if isinstance(argument, Pointer) and own != Limits():
                is_same = terms.equal(pointer.block, argument.block)
                found = Limits(
                    *(terms.choose(is_same, a, b) for a, b in zip(own.within(found), found, strict=True))
                )
        self.set_limits(result, found)
