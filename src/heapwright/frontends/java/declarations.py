"""Classes, their members and static types, as the source declares them."""

from __future__ import annotations

from tree_sitter import Node

from heapwright.forms.types import BOOL, FLOAT, INT, INTEGER, NOTHING, POINTER, STRUCT, Type
from heapwright.frontends.java.kinds import CLASS_KINDS
from heapwright.frontends.java.nodes import (
    child,
    children,
    modifiers,
    name_of,
    of_kind,
    parameters_of,
    parts,
    text,
)
from heapwright.frontends.java.unit import Unit
from heapwright.result import Rejected

POINTER_SIZE = 8
CONSTRUCTOR = "new"

_OTHER_MEMBERS = (
    *CLASS_KINDS,
    *("annotation_type_declaration", "compact_constructor_declaration", "enum_body_declarations"),
)


def pointer_to(target: Type, name: str) -> Type:
    return Type(POINTER, name, POINTER_SIZE, target=target)


class JavaType:
    """A static type. A type variable has the `cls` and the `arguments` of its bound."""

    def __init__(
        self,
        machine: Type,
        cls: Class | None = None,
        arguments: tuple[JavaType, ...] = (),
        element: JavaType | None = None,
        variable: Node | None = None,
    ) -> None:
        self.machine = machine
        self.cls = cls
        self.arguments = arguments
        self.element = element
        self.variable = variable  #: its declaration
        self.function: Node | None = None  #: a lambda that has not yet met the type that it is to have
        self.is_wildcard = False  #: the bound in `? extends Integer`
        #: Whether the compiler may know a narrower type: one that it infers, or an intersection.
        self.is_approximate = False
        self.around: dict[Node, JavaType] = {}  #: an inner class's type arguments from the classes around it

    def __repr__(self) -> str:
        if self.machine is BOOL:
            return "boolean"
        return "lambda" if self.function else self.cls.name if self.cls else self.machine.name

    def approximate(self) -> JavaType:
        """The same type, as a bound on one that is not known."""
        if self.is_approximate:
            return self
        bound = JavaType(self.machine, self.cls, self.arguments, self.element, self.variable)
        bound.around, bound.is_approximate = self.around, True
        return bound

    @property
    def is_reference(self) -> bool:
        return self.cls is not None or self.machine.kind == POINTER

    @property
    def is_number(self) -> bool:
        return self.cls is None and self.machine.kind in (INTEGER, FLOAT) and self is not BOOLEAN

    @property
    def erasure(self) -> object:
        return (self.element.erasure,) if self.element else self.cls or self


BOOLEAN = JavaType(BOOL)
INT_TYPE = JavaType(INT)
LONG = JavaType(Type(INTEGER, "long", 8, True))
DOUBLE = JavaType(Type(FLOAT, "double", 8, True))
FLOAT_TYPE = JavaType(Type(FLOAT, "float", 4, True))
CHAR = JavaType(Type(INTEGER, "char", 2))
VOID_TYPE = JavaType(NOTHING)
NULL = JavaType(pointer_to(NOTHING, "null"))
#: The type of what is not modelled. No run gets past a value of it.
UNKNOWN = JavaType(pointer_to(NOTHING, "?"))
PRIMITIVES = {
    "boolean": BOOLEAN,
    "byte": JavaType(Type(INTEGER, "byte", 1, True)),
    "short": JavaType(Type(INTEGER, "short", 2, True)),
    "char": CHAR,
    "int": INT_TYPE,
    "long": LONG,
    "float": FLOAT_TYPE,
    "double": DOUBLE,
    "void": VOID_TYPE,
}


def promoted(*types: JavaType) -> JavaType:
    """The type in which an operator computes on numbers of these types."""
    return next((wide for wide in (DOUBLE, FLOAT_TYPE, LONG) if wide in types), INT_TYPE)


class Member:
    def __init__(self, owner: Class, name: str, node: Node | None) -> None:
        self.owner = owner
        self.name = name
        self.node = node
        self.modifiers = modifiers(node) if node else set()
        self.is_static = "static" in self.modifiers


class Variable(Member):
    """A field."""

    def __init__(self, owner: Class, node: Node, declarator: Node, name: str = "") -> None:
        super().__init__(owner, name or name_of(declarator), node)
        self.type: JavaType | None = None  #: if the source does not spell it
        self.declarator = declarator
        self.value = declarator.child_by_field_name("value")
        if owner.is_interface:
            self.is_static = True
            self.modifiers.add("final")

    @staticmethod
    def captured(owner: Class, name: str, type: JavaType) -> Variable:
        assert owner.node is not None
        field = Variable(owner, owner.node, owner.node, name)
        field.type = type
        return field


class Method(Member):
    """A method or a constructor. The default constructor has no `node`."""

    def __init__(self, owner: Class, name: str, node: Node | None) -> None:
        super().__init__(owner, name, node)
        self.parameters = parameters_of(node)
        self.is_variadic = bool(self.parameters) and self.parameters[-1].type == "spread_parameter"
        self.body = node.child_by_field_name("body") if node else None
        self.signature: tuple[JavaType, ...] = ()  #: of a lambda: the parameters' types, then the result's
        self.component: Variable | None = None  #: what a record's implicit accessor returns
        self.is_abstract = node is not None and self.body is None and "native" not in self.modifiers


class Class:
    """A class without a `node` is one whose source was not found."""

    def __init__(self, name: str, unit: Unit, node: Node | None, outer: Class | None) -> None:
        self.name = name
        self.unit = unit
        self.node = node
        self.outer = outer
        kind = node.type if node else ""
        self.is_interface = kind == "interface_declaration"
        self.is_enum = kind == "enum_declaration"
        self.is_lambda = kind == "lambda_expression"
        self.is_record = kind == "record_declaration"
        self.canonical: Method | None = None  #: a record's constructor that sets its fields implicitly
        self.is_anonymous = kind == "object_creation_expression"
        words = self.modifiers = modifiers(node) if node else set()
        self.is_concrete = node is not None and not self.is_interface and "abstract" not in words
        is_plain = kind == "class_declaration" or self.is_anonymous
        self.is_inner = is_plain and outer is not None and not outer.is_interface and "static" not in words
        self.nested: dict[str, Class] = {}
        self.fields: dict[str, Variable] = {}
        self.methods: list[Method] = []
        self._by_name: dict[str, list[Method]] = {}
        self.constants: list[str] = []  #: of an enum
        self.initialisers: list[Variable | Node] = []
        self.static_initialisers: list[Variable | Node] = []
        self.supertypes: list[JavaType] | None = None  #: see `Types.supertypes`
        self.obstacle = ""  #: why no object of it can be modelled
        # An enum value is 0 for null, or else one more than its ordinal.
        self.machine = INT if self.is_enum else pointer_to(Type(STRUCT, name, 0), name)
        self.type = JavaType(self.machine, self)
        if node is None:
            self.obstacle = f"the class `{name}`, whose source was not found,"
        elif not self.is_lambda:
            self._declare(node)

    def _declare(self, node: Node) -> None:
        body = of_kind(node, "class_body")[0] if self.is_anonymous else child(node, "body")
        members = parts(body) + [m for rest in of_kind(body, "enum_body_declarations") for m in parts(rest)]
        for member in members:
            self._add(member)
        if self.is_record:
            self._add_components(node, of_kind(body, "compact_constructor_declaration"))
        has_bodies = any(of_kind(constant, "class_body") for constant in of_kind(body, "enum_constant"))
        if self.is_enum and (has_bodies or self.constructors or self.initialisers):
            self.obstacle = f"the enum `{self.name}`, whose constants have state or bodies,"
        if not self.constructors and not self.is_interface:
            self.add_method(CONSTRUCTOR, None).modifiers = set() if self.unit.is_model else {"public"}

    def _add_components(self, node: Node, compact: list[Node]) -> None:
        """The canonical constructor ends by setting the fields, unless it is written in full."""
        components = parts(child(node, "parameters"))
        if any(part.type != "formal_parameter" for part in components):
            self.obstacle = f"the record `{self.name}`, of variable arity,"
            return
        self.fields |= {name_of(part): Variable(self, part, part) for part in components}
        for name in map(name_of, components):
            self.fields[name].modifiers |= {"private", "final"}
            if all(method.parameters for method in self.named(name)):
                accessor = self.add_method(name, None)
                accessor.component, accessor.modifiers = self.fields[name], {"public"}
        if all(_spelt(other.parameters) != _spelt(components) for other in self.constructors):
            self.canonical = self.add_method(CONSTRUCTOR, compact[0] if compact else None)
            self.canonical.parameters = components
            self.canonical.modifiers |= set() if compact else {"public"}

    def _add(self, member: Node) -> None:
        if member.type in ("field_declaration", "constant_declaration"):
            for declarator in children(member, "declarator"):
                if (name := name_of(declarator)) in self.fields:
                    raise Rejected(self.unit.at(declarator), f"the field `{name}` is declared twice")
                field = self.fields[name] = Variable(self, member, declarator)
                if field.value is not None:
                    (self.static_initialisers if field.is_static else self.initialisers).append(field)
        elif member.type == "method_declaration":
            if name_of(member) == CONSTRUCTOR:
                raise Rejected(self.unit.at(member), f"`{CONSTRUCTOR}` cannot name a method")
            self.add_method(name_of(member), member)
        elif member.type == "constructor_declaration":
            if name_of(member) != self.name or "static" in modifiers(member):
                raise Rejected(self.unit.at(member), f"the method `{name_of(member)}` needs a result type")
            self.add_method(CONSTRUCTOR, member)
        elif member.type == "enum_constant":
            self.constants.append(name_of(member))
        elif member.type == "block":
            self.initialisers.append(member)
        elif member.type == "static_initializer":
            self.static_initialisers += parts(member)
        elif member.type not in _OTHER_MEMBERS:
            raise Rejected(self.unit.at(member), "this is not Java: a class cannot hold this", "syntax")

    @property
    def constructors(self) -> list[Method]:
        return self.named(CONSTRUCTOR)

    def named(self, name: str) -> list[Method]:
        return self._by_name.get(name, [])

    def add_method(self, name: str, node: Node | None) -> Method:
        self.methods.append(method := Method(self, name, node))
        self._by_name.setdefault(name, []).append(method)
        return method

    def enclosing(self) -> list[Class]:
        """This class and those around it, from the inside out."""
        return [self, *(self.outer.enclosing() if self.outer else [])]

    @property
    def path(self) -> str:
        return ".".join(cls.name for cls in reversed(self.enclosing()))


def _spelt(parameters: list[Node]) -> list[list[str]]:
    return [["".join(text(part).split()) for part in parts(node)[-2:]] for node in parameters]
