"""Java's types: what their names mean, subtyping, and generics.

Type arguments are followed only to find members and overloads; at run time they are erased. Chapters 4
and 5 of the Java Language Specification are the reference.
"""

from __future__ import annotations

from tree_sitter import Node

from heapwright.forms.types import FLOAT, INT, STRUCT, Field, Type
from heapwright.frontends.java.declarations import (
    NULL,
    POINTER_SIZE,
    PRIMITIVES,
    UNKNOWN,
    VOID_TYPE,
    Class,
    JavaType,
    Member,
    Method,
    Variable,
    pointer_to,
)
from heapwright.frontends.java.library import CONSUMERS
from heapwright.frontends.java.loader import Loader
from heapwright.frontends.java.nodes import (
    child,
    contains,
    dotted_name,
    of_kind,
    parts,
    text,
    type_parameters,
)
from heapwright.frontends.java.omissions import UNREAD_SUPERTYPES
from heapwright.frontends.java.texts import BOXES
from heapwright.result import Rejected

Bindings = dict[Node, JavaType]

_ANNOTATIONS = ("annotation", "marker_annotation", "modifiers")
_HIGHEST_RANK = 255


class Types:
    def __init__(self, loader: Loader) -> None:
        self.loader = loader
        self.object = loader.model("Object")
        self.string = loader.model("String")
        #: Stands for a type argument that was not inferred.
        self.vague = self.object.type.approximate()
        self.has_raw_types = False
        self._missing: dict[str, Class] = {}
        self._arrays: dict[object, Type] = {}
        self._resolved: dict[Node, JavaType] = {}
        self._variables: dict[Node, JavaType] = {}
        self._parameters: dict[Method, list[JavaType]] = {}
        self._ancestors: dict[Class, list[Class]] = {}

    # Names

    def class_named(self, name: str, context: Class, use: Node) -> Class | None:
        """`name` may be qualified by a package, by classes, or by both."""
        prefix, _, last = name.rpartition(".")
        if prefix:
            outer = self.class_named(prefix, context, use)
            return self.member_class(outer, last) if outer else self.loader.find(context.unit, name)
        local = context.unit.local_classes.find(name, use)
        # While its supertypes are being read, its own members are not in scope.
        for around in context.enclosing()[context.supertypes == [] :]:
            if local is not None and around.node is not None and contains(around.node, local):
                return self.loader.by_node[local]
            if found := self.member_class(around, name):
                return found
        imports = (*context.unit.imports, *context.unit.static_imports)

        def imported_by(ending: str) -> Class | None:
            owners = (self.imported(p.removesuffix(ending), context) for p in imports if p.endswith(ending))
            return next(filter(None, (self.member_class(cls, name) for cls in owners if cls)), None)

        return imported_by("." + name) or self.loader.find(context.unit, name) or imported_by(".*")

    def imported(self, path: str, context: Class) -> Class | None:
        """A name in an import is fully qualified."""
        prefix, _, last = path.rpartition(".")
        outer = self.imported(prefix, context) if prefix else None
        return outer.nested.get(last) if outer else self.loader.find(context.unit, path) if prefix else None

    def missing(self, name: str, context: Class) -> Class:
        if name not in self._missing:
            self._missing[name] = Class(name, context.unit, None, None)
        return self._missing[name]

    def member_class(self, cls: Class, name: str) -> Class | None:
        if name in cls.nested:
            return cls.nested[name]
        above = (self.member_class(base.cls, name) for base in self.supertypes(cls) if base.cls)
        return next((found for found in above if found and "private" not in found.modifiers), None)

    def resolve(self, node: Node, context: Class, dimensions: Node | None = None) -> JavaType:
        if node not in self._resolved:
            self._resolved[node] = self._resolve(node, context)
        type = self._resolved[node]
        rank = sum(part.type == "[" for part in dimensions.children) if dimensions else 0
        if rank > _HIGHEST_RANK:
            raise Rejected(context.unit.at(node), f"an array has at most {_HIGHEST_RANK} dimensions")
        for _ in range(rank):
            type = self.array_of(type)
        return type

    def _resolve(self, node: Node, context: Class) -> JavaType:
        if node.type == "array_type":
            return self.resolve(child(node, "element"), context, child(node, "dimensions"))
        if node.type in ("annotated_type", "wildcard"):
            bound = [part for part in parts(node) if part.type not in _ANNOTATIONS]
            type = self._resolve(bound[0], context) if len(bound) == 1 else self.vague
            if node.type == "wildcard" and type.variable is None and self.unboxed(type) is not type:
                type = JavaType(type.machine, type.cls)
                type.is_wildcard = True
            return type
        if text(node) in PRIMITIVES:
            return PRIMITIVES[text(node)]
        if node.type == "type_identifier" and (variable := self._variable_named(node, context)):
            return variable
        name = dotted_name(node)
        cls = self.class_named(name, context, node) or self.missing(name, context)
        if node.type == "generic_type":
            written = parts(parts(node)[-1])
            if cls.unit.is_model and cls.name in CONSUMERS and written and of_kind(written[0], "super"):
                written[0] = parts(written[0])[-1]
            type = JavaType(cls.machine, cls, tuple(self._resolve(part, context) for part in written))
            type.around = self._arguments_around(cls, parts(node)[0], context)
            return type
        self.has_raw_types |= bool(type_parameters(cls.node))
        around = self._arguments_around(cls, node, context)
        return self.substitute(cls.type, around) if around else cls.type

    def _arguments_around(self, cls: Class, name: Node, context: Class) -> Bindings:
        """For an inner class: those in `Box<String>.Item`, or of the class that inherits `Item`."""
        outer = cls.outer
        if outer is None or not cls.is_inner or not any(type_parameters(c.node) for c in outer.enclosing()):
            return {}
        if name.type == "scoped_type_identifier":
            return self.bindings(self._resolve(parts(name)[0], context))
        home = next((around for around in context.enclosing() if self._reaches(around, outer)), None)
        if home is outer:
            return {}
        self.has_raw_types |= home is None
        return self.bindings(self.own_type(home) if home else outer.type)

    def _variable_named(self, use: Node, context: Class) -> JavaType | None:
        declared = context.unit.type_variables.find(text(use), use)
        return declared and self.variable(declared, context)

    def variable(self, declared: Node, context: Class) -> JavaType:
        if declared not in self._variables:
            type = self._variables[declared] = JavaType(self.object.machine, self.object, variable=declared)
            for bounds in of_kind(declared, "type_bound"):
                bound = self._resolve(parts(bounds)[0], context)
                type.machine, type.cls, type.arguments = bound.machine, bound.cls, bound.arguments
                type.is_approximate = bound.is_approximate or len(parts(bounds)) > 1
        return self._variables[declared]

    def own_type(self, cls: Class) -> JavaType:
        return JavaType(cls.machine, cls, tuple(self.variable(p, cls) for p in type_parameters(cls.node)))

    def array_of(self, element: JavaType) -> JavaType:
        """An array is a header with its length and the address of its elements. Its tag, if any, is 0."""
        if element.erasure not in self._arrays:
            header = Type(STRUCT, f"{element}[]", 2 * POINTER_SIZE)
            elements = pointer_to(element.machine, f"{element}[]")
            header.fields = [Field("length", 4, INT), Field("elements", POINTER_SIZE, elements)]
            self._arrays[element.erasure] = pointer_to(header, header.name)
        return JavaType(self._arrays[element.erasure], element=element)

    # Declared types

    def of_field(self, field: Variable) -> JavaType:
        if field.type is not None:
            return field.type
        assert field.node is not None
        dimensions = field.declarator.child_by_field_name("dimensions")
        return self.resolve(child(field.node, "type"), field.owner, dimensions)

    def result(self, method: Method) -> JavaType:
        if method.signature:
            return method.signature[-1]
        if method.component is not None:
            return self.of_field(method.component)
        if method.node is None or (written := method.node.child_by_field_name("type")) is None:
            return VOID_TYPE
        return self.resolve(written, method.owner, method.node.child_by_field_name("dimensions"))

    def parameters(self, method: Method) -> list[JavaType]:
        if method not in self._parameters:
            found = list(method.signature[:-1])
            for node in method.parameters:
                written = next(part for part in parts(node) if part.type not in _ANNOTATIONS)
                type = self.resolve(written, method.owner, node.child_by_field_name("dimensions"))
                found.append(self.array_of(type) if node.type == "spread_parameter" else type)
            self._parameters[method] = found
        return self._parameters[method]

    # Subtyping

    def supertypes(self, cls: Class) -> list[JavaType]:
        """The direct ones, the superclass first."""
        if cls.supertypes is None:
            cls.supertypes = []
            written = [child(cls.node, "type")] if cls.node and cls.is_anonymous else []
            written += [parts(clause)[0] for clause in of_kind(cls.node, "superclass")]
            lists = of_kind(cls.node, "super_interfaces", "extends_interfaces")
            written += [node for clause in lists for node in parts(parts(clause)[0])]
            found = [self._resolve(node, cls) for node in written]
            for type, node in zip(found, written, strict=True):
                if type.cls is None or type.variable or type.cls.is_enum or self._reaches(type.cls, cls):
                    raise Rejected(cls.unit.at(node), f"`{cls.name}` cannot inherit from `{type}`")
            if cls.is_enum:
                found += [self.loader.model(name).type for name in ("Comparable", "Serializable")]
            extends = of_kind(cls.node, "superclass") or (
                cls.is_anonymous and found[0].cls and not found[0].cls.is_interface
            )
            cls.supertypes = found if extends or cls is self.object else [self.object.type, *found]
        return cls.supertypes

    def _reaches(self, cls: Class, goal: Class) -> bool:
        return cls is goal or any(base.cls and self._reaches(base.cls, goal) for base in cls.supertypes or ())

    def superclass(self, cls: Class) -> Class | None:
        return next((base.cls for base in self.supertypes(cls)), None)

    def ancestors(self, cls: Class) -> list[Class]:
        """The class itself, its superclasses in order, and then its interfaces."""
        if cls not in self._ancestors:
            above = [a for base in self.supertypes(cls) if base.cls for a in self.ancestors(base.cls)]
            self._ancestors[cls] = list(dict.fromkeys([cls, *above]))
        return self._ancestors[cls]

    def is_partial(self, cls: Class) -> bool:
        """Whether it may have supertypes and members that are not known."""
        return any(base.node is None for base in self.ancestors(cls))

    def may_extend(self, cls: Class, unread: Class) -> bool:
        """Whether a class may be a subtype of one whose source was not found."""
        names = [base.name for base in self.ancestors(cls) if base.unit.is_model]
        names += ["Enum"] * cls.is_enum + ["Record"] * cls.is_record
        simple = unread.name.rpartition(".")[2]
        return self.is_partial(cls) or any(simple in UNREAD_SUPERTYPES.get(name, ()) for name in names)

    def holds_arrays(self, cls: Class | None) -> bool:
        """Whether it is a supertype of every array type."""
        return cls is not None and cls.unit.is_model and cls.name in ("Object", "Cloneable", "Serializable")

    def is_throwable(self, cls: Class) -> bool:
        return any(base.unit.is_model and base.name == "Throwable" for base in self.ancestors(cls))

    def heads_family(self, cls: Class) -> bool:
        """Whether its subclasses share its layout. Not those of `Object`, `Number` or a library interface."""
        is_root = cls.is_interface or "final" in cls.modifiers or cls.name in ("Object", "Number")
        return cls.node is not None and not (cls.unit.is_model and is_root)

    def is_subtype(self, type: JavaType, of: JavaType) -> bool:
        """On erasures. A number is a subtype of those that it widens to."""
        if type.is_number and of.is_number:
            if FLOAT in (type.machine.kind, of.machine.kind):
                is_wider = type.machine.kind != FLOAT or type.machine.size <= of.machine.size
                return of.machine.kind == FLOAT and is_wider
            fits = of.machine.lowest <= type.machine.lowest and type.machine.highest <= of.machine.highest
            return fits
        if not (type.is_reference and of.is_reference):
            return type is of
        if type is NULL or of.cls is self.object:
            return True
        if type.element and of.element:
            both = type.element.is_reference and of.element.is_reference
            return self.is_subtype(type.element, of.element) if both else type.element is of.element
        if type.element:
            return self.holds_arrays(of.cls)
        return type.cls is not None and of.cls in self.ancestors(type.cls)

    def unboxed(self, type: JavaType) -> JavaType:
        if type.cls is not None and type.cls.unit.is_model:
            return next((PRIMITIVES[name] for name, box in BOXES.items() if box == type.cls.name), type)
        return type

    def boxed(self, type: JavaType) -> JavaType:
        if type.is_reference:
            return type
        name = next((BOXES.get(name) for name, known in PRIMITIVES.items() if known is type), None)
        return self.loader.require(name).type if name else UNKNOWN

    # Generics

    def bindings(self, type: JavaType) -> Bindings:
        """What the type variables of the type's class, and of its ancestors, stand for."""
        if type.cls is None:
            return {}
        variables = type_parameters(type.cls.node)
        is_given = len(variables) == len(type.arguments)
        own = dict(zip(variables, type.arguments if is_given else [self.vague] * len(variables), strict=True))
        own |= type.around
        found = dict(own)
        for base in self.supertypes(type.cls):
            found = self.bindings(self.substitute(base, own)) | found
        is_raw = self.has_raw_types and variables and type is type.cls.type
        return dict.fromkeys(found, self.vague) if is_raw else found

    def of_member(self, declared: JavaType, member: Member, bindings: Bindings) -> JavaType:
        """The type of a field or a result. In an object of what may be a raw type, it is erased."""
        variables = [] if member.is_static else type_parameters(member.owner.node)
        if self.has_raw_types and variables and all(bindings.get(v) is self.vague for v in variables):
            return self._erased(declared)
        return self.substitute(declared, bindings)

    def _erased(self, type: JavaType) -> JavaType:
        if type.element is not None:
            return self.array_of(self._erased(type.element))
        if type.variable is not None:
            return self.substitute(type, {type.variable: self.vague})
        return type.cls.type if type.cls else type

    def substitute(self, type: JavaType, bindings: Bindings) -> JavaType:
        if type.variable is not None:
            given = bindings.get(type.variable, type)
            if given is type or type.cls is None or type.cls is self.object:
                return given
            if given is self.vague:
                return type.cls.type.approximate()
            if given.is_reference and not self.is_subtype(given, type):  # a wildcard with another bound
                return (type.cls.type if self.is_subtype(type, given) else given).approximate()
            return given
        if type.element is not None:
            return self.array_of(self.substitute(type.element, bindings))
        outers = type.cls.enclosing()[1:] if type.cls and type.cls.is_inner else []
        around = {v: self.variable(v, outer) for outer in outers for v in type_parameters(outer.node)}
        if not type.arguments and not around:
            return type
        found = JavaType(type.machine, type.cls, tuple(self.substitute(a, bindings) for a in type.arguments))
        found.around = {v: self.substitute(given, bindings) for v, given in (around | type.around).items()}
        return found

    def infer(self, method: Method, arguments: list[JavaType]) -> Bindings:
        """A method's own type variables, where the arguments agree on them."""
        seen: dict[Node, list[JavaType]] = {variable: [] for variable in type_parameters(method.node)}

        def match(formal: JavaType, actual: JavaType) -> None:
            if actual.function is not None:
                return
            if formal.variable is not None:
                seen.get(formal.variable, []).extend([self.boxed(actual)] * (actual is not NULL))
            elif formal.element and actual.element:
                match(formal.element, actual.element)
            elif formal.cls and formal.arguments:
                known = self.bindings(actual)
                for variable, argument in zip(
                    type_parameters(formal.cls.node), formal.arguments, strict=False
                ):
                    match(argument, known.get(variable, self.vague))

        for formal, actual in zip(self.formals(method, arguments), arguments, strict=True) if seen else ():
            match(formal, actual)
        return {variable: self._agreed(types) for variable, types in seen.items()}

    def _agreed(self, types: list[JavaType]) -> JavaType:
        if len({type.erasure for type in types}) != 1:
            return self.vague
        if all(is_same(types[0], type) for type in types):
            return types[0]
        return types[0].cls.type if types[0].cls and types[0].cls is not self.object else self.vague

    def formals(self, method: Method, arguments: list[JavaType]) -> list[JavaType]:
        """The type of the parameter that takes each argument."""
        formals = self.parameters(method)
        if not self.spreads(method, arguments):
            return formals
        return formals[:-1] + [formals[-1].element or UNKNOWN] * (len(arguments) + 1 - len(formals))

    def spreads(self, method: Method, arguments: list[JavaType]) -> bool:
        """Whether the last arguments are put in an array."""
        formals = self.parameters(method)
        return method.is_variadic and not (
            len(arguments) == len(formals) and self.is_subtype(arguments[-1], formals[-1])
        )


def is_same(one: JavaType, other: JavaType) -> bool:
    if one.element and other.element:
        return is_same(one.element, other.element)
    is_alike = (one.erasure, one.variable, len(one.arguments)) == (
        other.erasure,
        other.variable,
        len(other.arguments),
    )
    return is_alike and (one.variable is not None or all(map(is_same, one.arguments, other.arguments)))
