"""`--show-contracts`: what each function needs and gives, in plain lines and as ACSL."""

from __future__ import annotations

from heapwright.clients.library import ANY_ARGUMENTS, Library
from heapwright.clients.ownership import Kind, Outcome
from heapwright.clients.provenance.values import FRESH
from heapwright.clients.roles import (
    Begun,
    Buffer,
    Callback,
    Held,
    Memory,
    Operation,
    Record,
    Role,
    Text,
    Texts,
)
from heapwright.clients.usage import Extent, Origin
from heapwright.forms.specification import parameter_names
from heapwright.forms.types import POINTER


class Contract:
    def __init__(
        self, library: Library, operation: Operation, requires: str, outcomes: list[Outcome]
    ) -> None:
        self._library, self._operation, self._requires, self._outcomes = (
            library,
            operation,
            requires,
            outcomes,
        )
        self._names = parameter_names(operation.function)

    def lines(self) -> list[str]:
        plain, clauses = [], []
        for name, role in zip(self._names, self._operation.roles, strict=True):
            if name and (facts := self._facts(role)):
                plain.append(f"`{name}` {'; it '.join(facts)}")
                clauses += self._clauses(name, role)
        plain += filter(None, [self._result(), f"it needs {self._requires}" * bool(self._requires)])
        clauses += [f"requires client: {self._requires};"] * bool(self._requires)
        clauses += ["allocates \\result;"] * self._returns_own()
        return (plain or [ANY_ARGUMENTS]) + [f"/*@ {' '.join(clauses)} */"] * bool(clauses)

    def _count(self, origin: Origin) -> str:
        assert isinstance(origin.root, int)
        text = self._names[origin.root]
        for field in self._operation.fields_to(origin) or []:
            text = f"{text}->{field.name}" if field.name else f"*{text}"
        return text

    def _bytes(self, extent: Extent) -> str:
        total = (" * " if extent.is_product else " + ").join(map(self._count, sorted(extent.numbers)))
        is_sum = len(extent.numbers) > 1 and not extent.is_product
        return total if extent.scale == 1 else f"{extent.scale} * {f'({total})' if is_sum else total}"

    def _size(self, role: Buffer | Text) -> str:
        return (
            self._bytes(role.extent)
            if role.extent
            else str(role.size)
            if isinstance(role, Buffer) and role.size
            else ""
        )

    def _facts(self, role: Role) -> list[str]:
        facts = (
            [self._nature(role) + (", or NULL" if role.is_optional else ", never NULL")]
            if self._nature(role)
            else []
        )
        if isinstance(role, Memory) and role.is_given_up and not isinstance(role, Begun):
            facts.append("comes from `malloc`, and the library may free it")
        for held in [role, *(inner for _, inner in role.fields)] if isinstance(role, Record) else [role]:
            for fate, cases in (("is released", "freed"), ("then belongs to another object", "taken")):
                count = sum(held in getattr(outcome, cases) for outcome in self._outcomes)
                facts += [fate + " on some paths" * (count < len(self._outcomes) - role.is_optional)] * bool(
                    count
                )
        return facts

    def _nature(self, role: Role) -> str:
        if isinstance(role, Held):
            holders = [
                self._names[n] for n, other in enumerate(self._operation.roles) if other in role.containers
            ]
            return (
                f"is a member of `{holders[0]}`"
                if role.is_member and holders
                else f"is a `{role.content}` of the library"
            )
        if isinstance(role, Begun):
            return f"is room for a `{role.content}`, which this begins"
        if isinstance(role, Text):
            size = f" {'in' if role.is_written else 'of at least'} {self._size(role)} bytes" * bool(
                role.extent
            )
            return f"is a {'writable ' * role.is_written}string{size}"
        if isinstance(role, Buffer):
            return (
                f"is a buffer of {self._size(role)} bytes" if self._size(role) else "is the start of a buffer"
            )
        if isinstance(role, Texts):
            return f"is an array of {self._count(role.count) + ' ' if role.count else ''}strings"
        if isinstance(role, Record):
            return f"points to one `{role.content}`"
        if isinstance(role, Callback):
            return f"is {'an' if role.hook == 'allocator' else 'a'} {role.hook}"
        return ""

    def _clauses(self, name: str, role: Role) -> list[str]:
        claim = f"\\valid({name})" if isinstance(role, Held | Begun | Record) else ""
        if isinstance(role, Buffer) and self._size(role):
            claim = (
                f"\\valid{'' if role.is_written else '_read'}((char *){name} + (0 .. {self._size(role)} - 1))"
            )
        elif isinstance(role, Text):
            claim = f"valid_{'' if role.is_written else 'read_'}string({name})"
        elif isinstance(role, Callback):
            claim = f"\\valid_function({name})"
        absent = f"{name} == \\null || " * role.is_optional
        is_freed = (
            any(role in outcome.freed for outcome in self._outcomes)
            and isinstance(role, Held)
            and role.is_freed
        )
        return [f"requires {absent}{claim};"] * bool(claim) + [f"frees {name};"] * is_freed

    def _returns_own(self) -> bool:
        operation = self._operation
        summary = self._library.interface.habits.summary(operation.function)
        if operation.result is None:
            return (
                operation.function.result.kind == POINTER
                and (FRESH, 0) in summary.result
                and not summary.stores
            )
        return (
            any(kind.content is operation.result and not kind.is_lent for kind in self._new_kinds())
            and summary.allocates
        )

    def _new_kinds(self) -> list[Kind]:
        return [bundle.kind for outcome in self._outcomes for bundle in outcome.new]

    def _result(self) -> str:
        operation = self._operation
        kinds = [kind for kind in self._new_kinds() if kind.content is operation.result]
        if any(kind.is_lent for kind in kinds):
            return "the result is lent, and lasts until what it belongs to is changed"
        if kinds or self._returns_own():
            return "the result is the caller's to release"
        outputs = [n for n, role in enumerate(operation.roles) if isinstance(role, Record) and role.outputs]
        is_built = outputs and any(not kind.is_lent for kind in self._new_kinds())
        return (
            f"what it leaves in `*{self._names[outputs[0]]}` is the caller's to release"
            if outputs and is_built
            else ""
        )
