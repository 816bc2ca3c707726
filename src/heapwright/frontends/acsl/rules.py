"""ACSL's typing rules. Each function builds a well-typed term, or raises `Mistyped` or `Unsupported`."""

from __future__ import annotations

from heapwright.forms.logic import (
    ABSTRACT,
    NUMBER,
    SET,
    TRUTH,
    Apply,
    At,
    Definition,
    Literal,
    Local,
    Member,
    Operation,
    Read,
    Routine,
    Term,
)
from heapwright.forms.types import ARRAY, BOOL, FLOAT, INTEGER, POINTER, STRUCT, UNION, VOID, Field, Type
from heapwright.frontends.acsl.records import Record, assembled, is_record

NIL = Type(ABSTRACT, "\\list<>", 0)  #: of `\Nil`, which is 0 in each type of list
ZERO = Literal(0, NUMBER)
ONE = Literal(1, NUMBER)


class Mistyped(Exception):
    """The term means nothing. The parser adds the position."""


class Unsupported(Exception):
    """The term is good ACSL that we do not model."""


def set_of(element: Type) -> Type:
    return Type(SET, f"set<{element.name}>", 0, target=element)


def element_of(type: Type) -> Type:
    return type.target if type.kind == SET and type.target else type


def is_list(type: Type) -> bool:
    return type.kind == ABSTRACT and type.name.startswith("\\list")


def same(left: Type, right: Type) -> bool:
    if left.kind != right.kind or left.size != right.size:
        return False
    if left.target and right.target:
        return same(left.target, right.target)
    return left.signed == right.signed if left.kind in (INTEGER, VOID) else left.name == right.name


def truth(term: Term) -> Term:
    if term.type is TRUTH:
        return term
    if term.type.kind == FLOAT:
        raise Unsupported("floating point")
    if term.type.kind not in (INTEGER, POINTER):
        raise Mistyped(f"expected a formula, found a term of type `{term.type}`")
    return Operation("!=", [term, Literal(0, term.type)], TRUTH)


def number(term: Term) -> Term:
    if term.type is TRUTH:
        if isinstance(term, Literal):
            return Literal(term.value, NUMBER)
        return Operation("?:", [term, ONE, ZERO], NUMBER)
    if term.type.kind == FLOAT:
        raise Unsupported("floating point")
    if term.type.kind != INTEGER:
        raise Mistyped(f"expected an integer, found a term of type `{term.type}`")
    return term


def connect(operator: str, operands: list[Term]) -> Term:
    """Joins any number of formulas by `&&` or `||`."""
    if len(operands) < 2:
        return operands[0] if operands else Literal(int(operator == "&&"), TRUTH)
    return Operation(operator, operands, TRUTH)


def negate(term: Term) -> Term:
    return Operation("!", [truth(term)], TRUTH)


def _is_null(term: Term) -> bool:
    return isinstance(term, Literal) and term.value == 0 and term.type.kind in (INTEGER, POINTER)


def _is_untyped(pointer: Type) -> bool:
    return pointer.target is None or pointer.target.kind == VOID


def _fits(term: Term, type: Type) -> bool:
    if type is NUMBER:
        return True
    if isinstance(term, Literal):
        return type.lowest <= term.value <= type.highest
    if isinstance(term, Operation) and term.operator == "?:":
        return all(_fits(branch, type) for branch in term.operands[1:])
    return term.type is not NUMBER and type.lowest <= term.type.lowest and term.type.highest <= type.highest


class Rules:
    """The rules that need to make pointer types, whose size depends on the program."""

    def __init__(self, pointer_size: int) -> None:
        self._pointer_size = pointer_size

    def pointer_to(self, target: Type) -> Type:
        return Type(POINTER, f"{target.name} *", self._pointer_size, target=target)

    def value(self, term: Term) -> Term:
        """An array stands for the address of its first element."""
        type = element_of(term.type)
        if type.kind != ARRAY or type.target is None:
            return term
        address = self.address(term)
        return Operation("cast", [address], self._like(address, self.pointer_to(type.target)))

    def _like(self, model: Term, type: Type) -> Type:
        return set_of(type) if model.type.kind == SET else type

    def address(self, term: Term) -> Term:
        if isinstance(term, At):
            return At(self.address(term.term), term.label)
        if isinstance(term, Routine):
            return term
        if isinstance(term, Local):
            raise Unsupported("the address of a parameter in a contract")
        if not isinstance(term, Read):
            raise Mistyped("this term has no address")
        return term.address

    def pointer(self, term: Term) -> Term:
        term = self.value(term)
        if element_of(term.type).kind != POINTER:
            raise Mistyped(f"expected a pointer, found a term of type `{term.type}`")
        return term

    def dereference(self, term: Term) -> Term:
        address = self.pointer(term)
        target = element_of(address.type).target
        if target is None or target.kind == VOID:
            raise Mistyped(f"a `{address.type}` cannot be dereferenced")
        return Read(address, self._like(address, target))

    def index(self, base: Term, position: Term) -> Term:
        if isinstance(base, At) and base.type.kind == ARRAY:
            raise Unsupported("a whole array in another state")
        return self.dereference(self.shift(self.pointer(base), position))

    def shift(self, pointer: Term, elements: Term) -> Term:
        if elements.type.kind != SET:
            return Operation("shift", [pointer, number(elements)], pointer.type)
        if element_of(elements.type).kind != INTEGER:
            raise Mistyped(f"a pointer cannot move by a `{elements.type}`")
        return Operation("shift", [pointer, elements], set_of(element_of(pointer.type)))

    def member(self, term: Term, name: str) -> Term:
        owner = element_of(term.type)
        if owner.kind not in (STRUCT, UNION):
            raise Mistyped(f"a `{term.type}` has no fields" + ("; use `->`" if owner.kind == POINTER else ""))
        for field in owner.fields:
            if field.name == name:
                return self._field(term, field)
            if not field.name and any(inner.name == name for inner in field.type.fields):
                return self.member(self._field(term, field), name)
        raise Mistyped(f"`{owner}` has no field `{name}`")

    def _field(self, term: Term, field: Field) -> Term:
        if isinstance(term, At):
            return At(self._field(term.term, field), term.label)
        if isinstance(term, Record):
            return term.values[field]
        if not isinstance(term, Read):
            raise Unsupported("a struct that is not in memory")
        if field.is_bit_field:
            raise Unsupported("a bit-field")
        pointer = self._like(term, self.pointer_to(field.type))
        address = Member(term.address, element_of(term.type), field, pointer)
        return Read(address, self._like(term, field.type))

    def scalars(self, term: Term) -> list[Term]:
        """Of a struct, or else the term itself."""
        if not term.type.is_aggregate:
            return [term]
        if not is_record(term.type):
            raise Unsupported(
                f"a whole `{term.type}`, which is large or holds an array or a union, as a value"
            )
        return [scalar for field in term.type.fields for scalar in self.scalars(self._field(term, field))]

    def updated(self, term: Term, name: str, value: Term) -> Term:
        """`{ term \\with .name = value }`"""
        wanted = self.member(term, name).type
        values = {
            f: self.convert(value, wanted) if f.name == name else self._field(term, f)
            for f in term.type.fields
        }
        if not any(field.name == name for field in values):
            raise Unsupported("an update in an unnamed member")
        return assembled(term.type, iter(self.scalars(Record(term.type, values))))

    def binary(self, operator: str, left: Term, right: Term) -> Term:
        if operator in ("-->", "<-->"):
            inverse = self.binary("-", Literal(-1, NUMBER), left)
            return self.binary("|" if operator == "-->" else "^", inverse, right)
        if operator in ("&&", "||", "==>", "<==>"):
            return Operation(operator, [truth(left), truth(right)], TRUTH)
        if operator == "^^":
            return negate(self.binary("<==>", left, right))
        left, right = self.value(left), self.value(right)
        points = [element_of(term.type).kind == POINTER for term in (left, right)]
        if operator == "+" and any(points):
            return self.shift(left, right) if points[0] else self.shift(right, left)
        if operator == "-" and all(points):
            return Operation("distance", self._unify(left, right), NUMBER)
        if operator == "-" and points[0]:
            return self.shift(left, self.binary("-", ZERO, right))
        return Operation(operator, [number(left), number(right)], NUMBER)

    def compare(self, operator: str, left: Term, right: Term) -> Term:
        if operator in ("==", "!=") and (left.type.kind == STRUCT or left.type is right.type is TRUTH):
            equal = (
                self.binary("<==>", left, right) if left.type is TRUTH else self._equal_structs(left, right)
            )
            return equal if operator == "==" else negate(equal)
        operands = self._unify(self.value(left), self.value(right))
        if operator not in ("==", "!=") and operands[0].type.kind != POINTER:
            operands = [number(operand) for operand in operands]
        return Operation(operator, operands, TRUTH)

    def _equal_structs(self, left: Term, right: Term) -> Term:
        if not same(left.type, right.type):
            raise Mistyped(f"a `{left.type}` cannot be compared with a `{right.type}`")
        if any(field.type.kind in (ARRAY, UNION) for field in left.type.fields):
            raise Unsupported("equality of structs that hold arrays or unions")
        fields = left.type.fields
        return connect(
            "&&", [self.compare("==", self._field(left, f), self._field(right, f)) for f in fields]
        )

    def _unify(self, left: Term, right: Term) -> list[Term]:
        kinds = {left.type.kind, right.type.kind}
        if kinds <= {INTEGER, TRUTH.kind, FLOAT}:
            return [left, right] if kinds == {TRUTH.kind} else [number(left), number(right)]
        if left.type.is_aggregate:
            raise Unsupported(f"a whole `{left.type}` as a value")
        if is_list(left.type) and is_list(right.type):
            type = right.type if left.type is NIL else left.type
            return [self.convert(left, type), self.convert(right, type)]
        if POINTER in kinds and _is_null(left) != _is_null(right):
            type = right.type if _is_null(left) else left.type
            if type.kind == POINTER:
                return [Literal(0, type) if _is_null(term) else term for term in (left, right)]
        untyped = kinds == {POINTER} and (_is_untyped(left.type) or _is_untyped(right.type))
        if not (same(left.type, right.type) or untyped or kinds == {SET}):
            raise Mistyped(f"a `{left.type}` and a `{right.type}` do not go together")
        return [left, right]

    def conditional(self, condition: Term, then: Term, otherwise: Term) -> Term:
        if then.type.kind == STRUCT:
            pairs = zip(self.scalars(then), self.scalars(self.convert(otherwise, then.type)), strict=True)
            return assembled(then.type, (self.conditional(condition, *pair) for pair in pairs))
        branches = self._unify(self.value(then), self.value(otherwise))
        type = branches[0].type if same(branches[0].type, branches[1].type) else NUMBER
        if branches[0].type.kind != INTEGER:
            type = branches[0].type
        return Operation("?:", [truth(condition), *branches], type)

    def cast(self, term: Term, type: Type) -> Term:
        term = self.value(term)
        if type is TRUTH:
            return truth(term)
        if type is BOOL:
            return Operation("?:", [truth(term), ONE, ZERO], BOOL)
        if type.kind == POINTER and _is_null(term):
            return Literal(0, type)
        if type.kind == POINTER and element_of(term.type).kind == POINTER:
            return term if same(term.type, type) else Operation("cast", [term], self._like(term, type))
        if type.kind != INTEGER or term.type.kind == POINTER:
            raise Unsupported(f"a cast from `{term.type}` to `{type}`")
        term = number(term)
        if isinstance(term, Literal):
            return Literal(term.value if type is NUMBER else type.wrap(term.value), type)
        return Operation("cast", [term], type)

    def convert(self, term: Term, type: Type) -> Term:
        """The conversions that need no cast, which lose nothing."""
        term = self.value(term)
        if type is TRUTH:
            return truth(term)
        if FLOAT in (type.kind, term.type.kind):
            raise Unsupported("floating point")
        if term.type is NIL and is_list(type):
            return Literal(0, type)
        if is_list(type) and is_list(term.type) and not same(type, term.type):
            raise Unsupported(f"a `{term.type}` in place of a `{type}`")
        if type.kind == INTEGER and term.type.kind in (INTEGER, TRUTH.kind) and _fits(number(term), type):
            return number(term)
        if type.kind == POINTER and (_is_null(term) or (term.type.kind == POINTER and _is_untyped(type))):
            return self.cast(term, type)
        if type.kind == INTEGER or not same(term.type, type):
            raise Mistyped(f"expected a `{type}`, found a `{term.type}`")
        return term

    def apply(self, overloads: list[Definition], labels: list[str], arguments: list[Term]) -> Term:
        """Chooses the overload that needs the fewest conversions."""
        name = overloads[0].name
        fitting: list[tuple[int, Definition, list[Term]]] = []
        reason = f"`{name}` does not take {len(arguments)} arguments"
        for definition in overloads:
            if len(definition.signature) == len(arguments):
                pairs = list(zip(arguments, definition.signature, strict=True))
                try:
                    converted = [self.convert(argument, type) for argument, type in pairs]
                except Mistyped as error:
                    reason = f"no `{name}` takes these arguments: {error}"
                    continue
                cost = sum(self._cost(argument, type) for argument, type in pairs)
                fitting.append((cost, definition, converted))
        if not fitting:
            raise Mistyped(reason)
        _, definition, converted = min(fitting, key=lambda choice: choice[0])
        if len(labels) != len(definition.labels):
            raise Mistyped(f"`{name}` takes {len(definition.labels)} labels")
        scalars = [scalar for argument in converted for scalar in self.scalars(argument)]
        uses = (Apply(each, labels, scalars) for each in definition.components or [definition])
        return assembled(definition.type, uses)

    def _cost(self, argument: Term, type: Type) -> int:
        return 0 if same(argument.type, type) else 1 if argument.type.kind == type.kind else 10
