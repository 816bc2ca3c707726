"""The names that are no members, yet must differ from every member's.

They are those of axioms, of type parameters, and of an ADT's destructors and tests (`isC` for the constructor
`C`). Two ADTs may have a destructor of the same name, as the receiver's type tells them apart.
"""

from __future__ import annotations

from heapwright.forms.viper import Program, Span
from heapwright.frontends.viper.adts import Adt
from heapwright.frontends.viper.inference import type_error
from heapwright.result import Rejected


def check_axiom_names(program: Program, axioms: list[tuple[str, Span]]) -> None:
    seen = set()
    for name, span in axioms:
        if name in seen or program.member(name):
            raise Rejected(span.position, f"`{name}` is already declared", "consistency.error")
        seen.add(name)


def check_type_parameters(program: Program) -> None:
    for domain in program.domains.values():
        for index, parameter in enumerate(domain.parameters):
            if parameter in domain.parameters[:index] or program.hides_member(parameter[1:], domain.span):
                raise type_error(domain.span, f"the type parameter `{parameter[1:]}` is already declared")


def check_adt_parts(program: Program, adts: list[Adt]) -> None:
    destructors = {part.name for adt in adts for part in adt.destructors()}
    for adt in adts:
        for name, _, span in adt.destructors():
            if program.hides_member(name, span) or "'" + name in adt.parameters:
                raise type_error(
                    span, f"`{name}` is declared twice: as a part of `{adt.name}`, and elsewhere"
                )
        for name, span, _ in adt.constructors:
            if program.hides_member("is" + name, span) or "is" + name in destructors:
                raise type_error(span, f"`is{name}`, the test for this constructor, is already declared")
