"""The typed terms of contracts, after ACSL.

Numbers are mathematical: only a `cast` wraps. A formula is a term of type `TRUTH`, and every conversion
between truths and numbers is explicit. Memory is only read by `Read`, at a scalar type, so `a->next` is
`Read(Member(a, next))`; a `Read` of a struct or an array occurs only as a location in `assigns`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from heapwright.forms.expressions import FunctionAddress, Global, Register
from heapwright.forms.types import INTEGER, Field, Type
from heapwright.result import Position

SET: Final = "set"  #: the kind of a set of `target`
ABSTRACT: Final = "abstract"  #: the kind of a type that an axiomatic declares
TRUTH: Final = Type("truth", "boolean", 0)
NUMBER: Final = Type(INTEGER, "integer", 0)  #: unbounded: `lowest` and `highest` mean nothing

#: The label of the state in which the surrounding term is read. `Old` is spelt `Pre` in terms.
CURRENT: Final = ""
#: Further than any block reaches. It stands for the missing bound in a range of addresses such as `a[..]`.
FAR: Final = 1 << 80
TEMPORAL: Final = ("always", "eventually", "next", "until", "terminated")
#: The operators that no engine but `vcgen` knows.
DEDUCTIVE: Final = ("initialized", "callable", "block_length", "offset", "freeable", "allocable", "frame")


class Term:
    type: Type

    def parts(self) -> list[Term]:
        return []


class Literal(Term):
    """A number; with type `TRUTH`, 0 or 1; with a pointer type, 0 for NULL."""

    def __init__(self, value: int, type: Type) -> None:
        self.value = value
        self.type = type


class Variable(Term):
    """Bound by a quantifier, a `Let` or a definition. One object stands for all its occurrences."""

    def __init__(self, name: str, type: Type) -> None:
        self.name = name
        self.type = type


class Local(Term):
    """What a register holds. In `ensures` a parameter means its value at entry, and stands in an `At`."""

    def __init__(self, register: Register) -> None:
        self.register = register
        self.type = register.type


class Static(Term):
    """The address of a global."""

    def __init__(self, variable: Global, type: Type) -> None:
        self.variable = variable
        self.type = type


class Routine(Term):
    """The address of a function."""

    def __init__(self, address: FunctionAddress) -> None:
        self.name = address.name
        self.type = address.type


class Opaque(Term):
    """A whole clause, or the body of a definition, that is not modelled. It may have any value."""

    def __init__(self, reason: str, type: Type = TRUTH) -> None:
        self.reason = reason
        self.type = type


class Returned(Term):
    """`\\result`, or its address if it is a struct."""

    def __init__(self, type: Type) -> None:
        self.type = type


class Read(Term):
    def __init__(self, address: Term, type: Type) -> None:
        self.address = address
        self.type = type

    def parts(self) -> list[Term]:
        return [self.address]


class Member(Term):
    """The address of `field` in the struct `owner` that lies at `address`."""

    def __init__(self, address: Term, owner: Type, field: Field, type: Type) -> None:
        self.address = address
        self.owner = owner
        self.field = field
        self.type = type

    def parts(self) -> list[Term]:
        return [self.address]


class Operation(Term):
    """`operator` is one of these. `&&` and `||` take two operands or more.

    - Truths: `! && || ==> <==>`, and `?:` at any type.
    - Numbers: `+ - * / % << >> & | ^`, `min`, `max`, `abs`; `cast` wraps into `type`.
    - Comparisons of two numbers or pointers, `== != < <= > >=`; `==`, `!=` and `subset` of two sets.
    - Pointers: `shift` (pointer, elements), `distance` in elements, `cast`, `base_addr`, and `valid`,
      `valid_read` and `separated` of pointers or sets of them.
    - Sets: `..` (lowest, highest), `set` of its operands, `union`, `inter`, `in` (element, set).
      `shift`, `Member` and `Read` apply to each element of a set, and then have a set type.
    - Blocks: `offset` and `block_length` in bytes, `freeable`, `allocable`; `initialized` of pointers or
      sets of them; `callable` of a pointer to a function.
    - `frame` (locations): no other memory has changed since the label `text`. It is a whole assertion.
    - Heaps: `nodes` (pointer), the set of cells that it reaches; `cell` (pointer), one allocated cell.
    - Time, in `temporal` clauses: those of `TEMPORAL`.
    """

    def __init__(self, operator: str, operands: list[Term], type: Type) -> None:
        self.operator = operator
        self.operands = operands
        self.type = type
        self.text = ""  #: of `valid` and `valid_read`: the operand as it is written, for advice

    def parts(self) -> list[Term]:
        return self.operands


class Shape(Term):
    """A built-in shape, or `length`: `\\lseg(x, y, next)` has two `pointers` to `owner` and one field.

    `name` is list, lseg, cycle, dlist, dlseg, tree, ptree, graph or length. Each field is named by its path.
    """

    def __init__(self, name: str, pointers: list[Term], owner: Type, fields: list[Field]) -> None:
        self.name = name
        self.pointers = pointers
        self.owner = owner
        self.fields = fields
        self.type = NUMBER if name == "length" else TRUTH

    def parts(self) -> list[Term]:
        return self.pointers


class Quantifier(Term):
    def __init__(self, is_universal: bool, variables: list[Variable], body: Term) -> None:
        self.is_universal = is_universal
        self.variables = variables
        self.body = body
        self.type = TRUTH

    def parts(self) -> list[Term]:
        return [self.body]


class Comprehension(Term):
    """The set of all that `element`, which may be a set too, can be where the condition holds."""

    def __init__(self, variables: list[Variable], element: Term, condition: Term, type: Type) -> None:
        self.variables = variables
        self.element = element
        self.condition = condition
        self.type = type

    def parts(self) -> list[Term]:
        return [self.element, self.condition]


class Let(Term):
    def __init__(self, variable: Variable, value: Term, body: Term) -> None:
        self.variable = variable
        self.value = value
        self.body = body
        self.type = body.type

    def parts(self) -> list[Term]:
        return [self.value, self.body]


class At(Term):
    """`label` is Pre, Post, Here, LoopEntry, LoopCurrent, a C label, or a label of a definition."""

    def __init__(self, term: Term, label: str) -> None:
        self.term = term
        self.label = label
        self.type = term.type

    def parts(self) -> list[Term]:
        return [self.term]


class Clause:
    """A named formula, or for a variant a number. `text` is its source, for messages."""

    def __init__(self, keyword: str, name: str, term: Term, position: Position, text: str) -> None:
        self.keyword = keyword
        self.name = name
        self.term = term
        self.position = position
        self.text = text
        self.is_checked = True  #: false after `admit`
        self.is_kept = True  #: false after `check`: what follows may not rely on it
        self.behaviors: list[str] = []  #: after `for`: it holds only in these


class Definition:
    """`kind` is predicate, logic, inductive or shape. There is at least one label.

    It is given by `body`, or by the `cases` of an inductive predicate, or else only by axioms.
    `\\sum` and its kin become recursive definitions of their own.
    """

    def __init__(self, kind: str, name: str, position: Position, type: Type) -> None:
        self.kind = kind
        self.name = name
        self.position = position
        self.type = type
        self.labels = ["Here"]
        self.parameters: list[Variable] = []
        self.body: Term | None = None
        self.cases: list[Lemma] = []
        self.reads: list[Term] | None = None
        self.is_axiomatised = False  #: proofs use its axioms, and only runs use its body
        #: As it is declared. A struct among these is one parameter for each of its scalars.
        self.signature: list[Type] = []
        self.components: list[Definition] = []  #: if it gives a struct, a definition for each scalar


class Apply(Term):
    """`labels` has one entry, perhaps `CURRENT`, for each label of the definition."""

    def __init__(self, definition: Definition, labels: list[str], arguments: list[Term]) -> None:
        self.definition = definition
        self.labels = labels
        self.arguments = arguments
        self.type = definition.type

    def parts(self) -> list[Term]:
        return self.arguments


class Lemma:
    """A lemma, an axiom or a case, by its clause's keyword. It holds for all states of its labels."""

    def __init__(self, clause: Clause, labels: list[str]) -> None:
        self.clause = clause
        self.labels = labels


def subterms(term: Term) -> Iterator[Term]:
    pending = [term]
    while pending:
        term = pending.pop()
        yield term
        pending += term.parts()


def conjuncts(term: Term) -> list[Term]:
    if isinstance(term, Operation) and term.operator == "&&":
        return [part for operand in term.operands for part in conjuncts(operand)]
    return [term]


def definitions_in(terms: list[Term]) -> list[Definition]:
    """Every definition that the terms depend on, directly or not."""
    found: dict[Definition, None] = {}
    pending = list(terms)
    while pending:
        for term in subterms(pending.pop()):
            if isinstance(term, Apply) and term.definition not in found:
                found[term.definition] = None
                pending += defining_terms(term.definition)
    return list(found)


def defining_terms(definition: Definition) -> list[Term]:
    return [definition.body] if definition.body else [case.clause.term for case in definition.cases]


def spelling(term: Term) -> str:
    """How a variable, or a path of fields from one, is written. Empty for any other term."""
    if isinstance(term, Local | At):
        return term.register.name if isinstance(term, Local) else spelling(term.term)
    if not isinstance(term, Read):
        return ""
    address = term.address
    if isinstance(address, Static):
        return address.variable.name
    holder = spelling(address.address if isinstance(address, Member) else address)
    return holder and (f"{holder}->{address.field.name}" if isinstance(address, Member) else f"(*{holder})")


def parts_of(terms: list[Term]) -> Iterator[Term]:
    """The subterms of these, and of every definition that they depend on."""
    bodies = [body for definition in definitions_in(terms) for body in defining_terms(definition)]
    return (part for root in terms + bodies for part in subterms(root))


def mentions_validity(term: Term) -> bool:
    names = ("valid", "valid_read", "block_length", "freeable")
    return any(isinstance(part, Operation) and part.operator in names for part in parts_of([term]))


def why_deductive(terms: list[Term]) -> str:
    """Why no engine but `vcgen` may read the terms, or the empty string if any may."""
    for part in parts_of(terms):
        if isinstance(part, Opaque):
            return part.reason
        if (
            isinstance(part, Routine | Comprehension)
            or (isinstance(part, Operation) and part.operator in DEDUCTIVE)
            or (isinstance(part, Apply) and part.definition.is_axiomatised)
            or (part.type.kind == ABSTRACT and part.type.name.startswith("\\"))
        ):
            return "only vcgen knows this kind of term"
    return ""


def mentions_shape(terms: list[Term]) -> bool:
    """Whether the terms speak of shapes, of sets of nodes or of time, which only the shape engines know."""
    definitions = definitions_in(terms)
    bodies = [body for definition in definitions for body in defining_terms(definition)]
    return any(definition.kind == "shape" for definition in definitions) or any(
        isinstance(term, Shape)
        or (isinstance(term, Operation) and term.operator in ("nodes", "cell", *TEMPORAL))
        for root in terms + bodies
        for term in subterms(root)
    )
