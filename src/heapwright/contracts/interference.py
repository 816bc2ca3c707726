"""Whether it matters that one object of the input lies inside another.

A run from such a state takes the same steps as one from two separate objects with the same contents,
unless it writes or frees one of them and looks at the shared bytes through the other, or compares
their addresses. Which of the two an access goes to is told by its type, and by its parameter.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from heapwright.analysis.relevance import Relevance
from heapwright.analysis.slicing import sliced
from heapwright.analysis.task import Task
from heapwright.contracts.clauses import ProofObligations, is_shape, is_spatial, may_write
from heapwright.forms import logic
from heapwright.forms.commands import Access, Assign, Bulk, Free, Intrinsic, Load, Store
from heapwright.forms.expressions import COMPARISONS, Binary, Constant, Expression, Global, Register
from heapwright.forms.flow import expressions_of
from heapwright.forms.logic import Term
from heapwright.forms.obligation import PARAMETER, Shape
from heapwright.forms.types import ARRAY, INTEGER, POINTER, Field, Type
from heapwright.options import Options


class Given(NamedTuple):
    """A `\\valid` cell, the cells of a shape, or a global. `text` spells its `address`, if anything does."""

    type: Type
    text: str
    address: Term | None
    shape: Shape | None
    is_shape: bool = False
    variable: Global | None = None


def may_lie_in(part: Type, whole: Type) -> bool:
    """Bytes lie anywhere, a scalar in a field of its kind or in any scalar, and a struct in its like."""
    if not part.is_aggregate:
        return bool(fields_under(part, whole))
    inner = [whole.target] if whole.is_aggregate and whole.target else [field.type for field in whole.fields]
    return whole is part or any(may_lie_in(part, type) for type in inner if type.is_aggregate)


def fields_under(part: Type, whole: Type) -> list[Field]:
    if not whole.is_aggregate:
        return [Field("", 0, whole)]
    if whole.target is not None:
        return [Field("[]", 0, field.type) for field in fields_under(part, whole.target)]
    return [field for field in whole.scalars() if part.is_aggregate or _may_read_as(part, field.type)]


def _may_read_as(part: Type, field: Type) -> bool:
    if part.kind == POINTER == field.kind:
        return part.target is field.target or not all(
            each.target and each.target.size for each in (part, field)
        )
    return (part.kind == INTEGER and part.size == 1) or (part.kind, part.size) == (field.kind, field.size)


class Interference:
    def __init__(self, obligations: ProofObligations) -> None:
        self._obligations = obligations
        self._commands = [command for function in obligations.functions for command in function.code]
        roots = [clause.term for clause in obligations.checked()]
        roots += [body for each in logic.definitions_in(roots) for body in logic.defining_terms(each)]
        self._claimed = [part for root in roots for part in logic.subterms(root)]

    def harms(self, inner: Given, outer: Given) -> bool:
        fields = fields_under(inner.type, outer.type)
        accesses = [command for command in self._commands if isinstance(command, Access)]
        to_inner = [each for each in accesses if self._may_touch(each, inner, outer, None)]
        to_outer = [each for each in accesses if self._may_touch(each, outer, inner, fields)]
        if self._has_unseen_writes or self._compares(inner.type):
            return True
        if outer.variable is None and any(isinstance(command, Free) for command in self._commands):
            return True
        return (_writes(to_inner) and self._looks_at(outer, to_outer, fields)) or (
            _writes(to_outer) and self._looks_at(inner, to_inner, None)
        )

    def needs_writable(self, cell: Given, given: list[Given]) -> bool:
        """Whether the function may write or free the cell, or a clause may call it `\\valid`."""
        stores = [command for command in self._commands if isinstance(command, Store)]
        others = [each for each in given if each is not cell] or [Given(cell.type, "", None, None)]
        if any(all(self._may_touch(store, cell, other, None) for other in others) for store in stores):
            return True
        claimed = [
            t.operands[0] for t in self._claimed if isinstance(t, logic.Operation) and t.operator == "valid"
        ]
        freed = [command.pointer for command in self._commands if isinstance(command, Free)]
        targets = [term.type.target for term in claimed] + [pointer.type.target for pointer in freed]
        return self._has_unseen_writes or any(
            target is cell.type or not (target and target.size) for target in targets
        )

    def sees_neighbours(self, cell: Given) -> bool:
        """Whether a comparison or a clause may tell a block of its own from an element of an array."""
        for term in self._claimed:
            is_about_block = isinstance(term, logic.Operation) and term.operator in ("shift", "base_addr")
            if is_about_block and term.parts()[0].type.target is cell.type and not _is_array(term.parts()[0]):
                return True
        return self._compares(cell.type) and any(
            isinstance(expression, Binary)
            and expression.type.target is cell.type is expression.left.type.target
            for command in self._commands
            for expression in expressions_of(command)
        )

    def only_reads(self) -> bool:
        """Whether shapes may share cells at no harm: none is changed, compared, or claimed beside another."""
        for command in self._commands:
            base = _base(command.address) if isinstance(command, Store) else None
            is_direct = isinstance(base, Global) or (isinstance(base, Register) and base.in_memory)
            if isinstance(command, Free) or (base is not None and not is_direct):
                return False
        if any(isinstance(term, logic.Operation) and term.operator == "nodes" for term in self._claimed):
            return False
        for clause in self._obligations.checked():
            spatial = [part for part in logic.conjuncts(clause.term) if is_spatial(part)]
            if len(spatial) > 1 or not all(map(is_shape, spatial)):
                return False
        return not self._has_unseen_writes and not self._compares(None)

    @cached_property
    def _has_unseen_writes(self) -> bool:
        return any(not function.code for function in self._obligations.functions) or any(
            isinstance(command, Bulk | Intrinsic) and may_write(command) for command in self._commands
        )

    def _may_touch(self, access: Access, given: Given, other: Given, fields: list[Field] | None) -> bool:
        """Whether the access may go to those fields of `given`, by way of its own pointer."""
        base = _base(access.address)
        if isinstance(base, Global) or (isinstance(base, Register) and base.in_memory):
            return base is given.variable
        if base is self._parameter_of(other):
            return False
        if access.owner is None or not given.type.is_aggregate:
            return access.owner is None
        if access.owner is given.type and fields is not None and "[" not in access.field:
            return any(field.offset == access.offset for field in fields) or access.address is not base
        return may_lie_in(access.owner, given.type)

    def _parameter_of(self, given: Given) -> Register | None:
        """The parameter that points to the cell all along, if one does."""
        function, root = self._obligations.function, given.shape and given.shape.roots[0]
        if (
            root is None
            or root.base != PARAMETER
            or root.hops
            or given.is_shape
            or self._obligations.is_recursive
        ):
            return None
        register = function.registers[root.number]
        return None if any(command.target is register for command in function.code) else register

    def _looks_at(self, given: Given, accesses: list[Access], fields: list[Field] | None) -> bool:
        """Whether the course of a run, a leak or a clause may depend on what the fields hold."""
        fields = fields if fields is not None else given.type.scalars() or [Field("", 0, given.type)]
        if any(field.type.kind == POINTER for field in fields):
            return True
        sizes = {field.type.size for field in fields}
        reads = [
            term for term in self._claimed if isinstance(term, logic.Read) and term.type.size in (0, *sizes)
        ]
        for read in (read for read in reads if read.type.kind != POINTER):
            if given.variable or isinstance(read.address, logic.Member) == given.type.is_aggregate:
                return True
        return any(isinstance(access, Load) and self._matters(access) for access in accesses)

    def _matters(self, load: Load) -> bool:
        variables = (logic.Read, logic.Returned, logic.Local)
        if load.target is None or any(
            isinstance(t, variables) and t.type.kind != POINTER for t in self._claimed
        ):
            return True
        return self._relevance.computes_outcome(self._obligations.function, Assign(load.target, load.target))

    @cached_property
    def _relevance(self) -> Relevance:
        return Relevance(
            sliced(Task(self._obligations.program, self._obligations.function, Options())).program, None
        )

    def _compares(self, type: Type | None) -> bool:
        """Whether code or a clause compares a pointer to the type, or to any, with anything but NULL."""
        tests = [
            expression.operands()
            for command in self._commands
            for expression in expressions_of(command)
            if isinstance(expression, Binary) and (expression.compares or expression.operator == "-")
        ]
        sides = [[e.type for e in test] for test in tests if not any(isinstance(e, Constant) for e in test)]
        sides += [
            [operand.type for operand in term.operands]
            for term in self._claimed
            if isinstance(term, logic.Operation) and term.operator in (*COMPARISONS, "separated", "in")
            if not any(isinstance(operand, logic.Literal) for operand in term.operands)
        ]
        return any(side.kind == POINTER and type in (side.target, None) for test in sides for side in test)


def _is_array(pointer: Term) -> bool:
    """Whether it is an array's name, which stands for its first element."""
    whole = (
        pointer.parts()[0].type.target
        if isinstance(pointer, logic.Operation) and pointer.operator == "cast"
        else None
    )
    return whole is not None and whole.kind == ARRAY


def _writes(accesses: list[Access]) -> bool:
    return any(isinstance(access, Store) for access in accesses)


def _base(address: Expression) -> Expression:
    while address.operands():
        address = address.operands()[0]
    return address
