"""Java's static semantics: what type names mean, subtyping, and which member a name selects.

Type arguments are followed only to find members and overloads; at run time they are erased. Chapters 4,
8 and 15.12 of the Java Language Specification are the reference.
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
    Method,
    Variable,
    pointer_to,
)
from heapwright.frontends.java.library import BOXES, CONSUMERS
from heapwright.frontends.java.loader import Loader
from heapwright.frontends.java.unit import child, of_kind, parts, text, type_parameters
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
        self.vague = JavaType(self.object.machine, self.object)
        self.has_raw_types = False
        self._missing: dict[str, Class] = {}
        self._arrays: dict[object, Type] = {}
        self._variables: dict[Node, JavaType] = {}
        self._ancestors: dict[Class, list[Class]] = {}

    # Names

    def class_named(self, name: str, context: Class) -> Class | None:
        """`name` may be qualified by a package, by classes, or by both."""
        prefix, _, last = name.rpartition(".")
        if prefix:
            outer = self.class_named(prefix, context)
            return self._member_class(outer, last) if outer else self.loader.find(context.unit, name)
        for around in context.enclosing():
            if found := self._member_class(around, name):
                return found
        if found := self.loader.find(context.unit, name):
            return found
        imports = (*context.unit.imports, *context.unit.static_imports)
        paths = (path.rpartition(".")[0] for path in imports if path.endswith((".*", "." + name)))
        owners = (self._imported(path, context) for path in paths)
        return next((cls.nested[name] for cls in owners if cls and name in cls.nested), None)

    def _imported(self, path: str, context: Class) -> Class | None:
        """A name in an import is fully qualified."""
        prefix, _, last = path.rpartition(".")
        outer = self._imported(prefix, context) if prefix else None
        return outer.nested.get(last) if outer else self.loader.find(context.unit, path) if prefix else None

    def _member_class(self, cls: Class, name: str) -> Class | None:
        if name in cls.nested:
            return cls.nested[name]
        inherited = (self._member_class(base.cls, name) for base in self.supertypes(cls) if base.cls)
        return next(filter(None, inherited), None)

    def resolve(self, node: Node, context: Class, dimensions: Node | None = None) -> JavaType:
        type = self._resolve(node, context)
        rank = text(dimensions).count("[") if dimensions else 0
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
            return self._resolve(bound[0], context) if len(bound) == 1 else self.vague
        if text(node) in PRIMITIVES:
            return PRIMITIVES[text(node)]
        if node.type == "type_identifier" and (variable := self._variable_named(node, context)):
            return variable
        name = _dotted(node)
        cls = self.class_named(name, context)
        if cls is None:
            cls = self._missing.setdefault(name, Class(name, context.unit, None, None))
        if node.type == "generic_type":
            written = parts(parts(node)[-1])
            if cls.unit.is_model and cls.name in CONSUMERS and written and of_kind(written[0], "super"):
                written[0] = parts(written[0])[-1]
            return JavaType(cls.machine, cls, tuple(self._resolve(part, context) for part in written))
        self.has_raw_types |= bool(type_parameters(cls.node))
        return cls.type

    def _variable_named(self, use: Node, context: Class) -> JavaType | None:
        """The innermost of that name whose declaration is around the use."""
        for declared, start, end in reversed(context.unit.type_variables.get(text(use), ())):
            if start <= use.start_byte < end:
                return self.variable(declared, context)
        return None

    def variable(self, declared: Node, context: Class) -> JavaType:
        if declared not in self._variables:
            type = self._variables[declared] = JavaType(self.object.machine, self.object, variable=declared)
            for bounds in of_kind(declared, "type_bound"):
                bound = self._resolve(parts(bounds)[0], context)
                type.machine, type.cls, type.arguments = bound.machine, bound.cls, bound.arguments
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
        if method.node is None or (written := method.node.child_by_field_name("type")) is None:
            return VOID_TYPE
        return self.resolve(written, method.owner, method.node.child_by_field_name("dimensions"))

    def parameters(self, method: Method) -> list[JavaType]:
        found = list(method.signature[:-1])
        for node in method.parameters:
            written = next(part for part in parts(node) if part.type not in _ANNOTATIONS)
            type = self.resolve(written, method.owner, node.child_by_field_name("dimensions"))
            found.append(self.array_of(type) if node.type == "spread_parameter" else type)
        return found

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

    def is_throwable(self, cls: Class) -> bool:
        return any(base.unit.is_model and base.name == "Throwable" for base in self.ancestors(cls))

    def heads_family(self, cls: Class) -> bool:
        """Whether its subclasses share its layout. Those of `Object` and the library's interfaces do not."""
        return cls.node is not None and (
            not cls.unit.is_model or (cls is not self.object and self._is_base(cls))
        )

    def _is_base(self, cls: Class) -> bool:
        return not cls.is_interface and "final" not in cls.modifiers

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
        return type.cls is not None and of.cls in self.ancestors(type.cls)

    def unboxed(self, type: JavaType) -> JavaType:
        if type.cls is not None and type.cls.unit.is_model:
            return next((PRIMITIVES[name] for name, box in BOXES.items() if box == type.cls.name), type)
        return type

    def boxed(self, type: JavaType) -> JavaType:
        if type.is_reference:
            return type
        name = next((BOXES.get(name) for name, known in PRIMITIVES.items() if known is type), None)
        return self.loader.model(name).type if name else UNKNOWN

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
        return found

    def substitute(self, type: JavaType, bindings: Bindings) -> JavaType:
        if type.variable is not None:
            given = bindings.get(type.variable, type)
            is_bounded = given is self.vague and type.cls is not self.object
            return JavaType(type.machine, type.cls) if is_bounded else given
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

        for formal, actual in zip(self.parameters(method), arguments, strict=False) if seen else ():
            match(formal, actual)
        return {v: ts[0] if len({t.erasure for t in ts}) == 1 else self.vague for v, ts in seen.items()}

    # Members

    def field(self, cls: Class, name: str, inherited_only: bool = False) -> Variable | None:
        """With `inherited_only`, a private field of an ancestor does not count."""
        found = next((owner.fields[name] for owner in self.ancestors(cls) if name in owner.fields), None)
        is_hidden = found and inherited_only and found.owner is not cls and "private" in found.modifiers
        return None if is_hidden else found

    def methods(self, cls: Class, name: str) -> list[Method]:
        """Those that no other overrides. A class's method wins over an interface's."""
        owners = sorted(self.ancestors(cls), key=lambda c: (c.is_interface, -len(self.ancestors(c))))
        found: list[Method] = []
        for method in (m for owner in owners for m in owner.named(name)):
            is_inherited = "private" not in method.modifiers and not (
                method.is_static and method.owner.is_interface
            )
            if (method.owner is cls or is_inherited) and not any(
                other.owner is not method.owner and self._same_signature(cls, method, other)
                for other in found
            ):
                found.append(method)
        return found

    def _same_signature(self, cls: Class, first: Method, second: Method) -> bool:
        bindings = self.bindings(self.own_type(cls))
        one, other = (
            [[t.erasure for t in types], [self.substitute(t, bindings).erasure for t in types]]
            for types in (self.parameters(first), self.parameters(second))
        )
        return any(signature in other for signature in one)

    def implementation(self, cls: Class, method: Method) -> Method | None:
        """What a call of `method` runs on an object of exactly this class."""
        same = (m for m in self.methods(cls, method.name) if self._same_signature(cls, m, method))
        found = next(same, None)
        is_derived = found is not None and cls.is_record and found.owner is self.object
        return None if found is None or found.is_abstract or is_derived else found

    def overload(self, methods: list[Method], bindings: Bindings, arguments: list[JavaType]) -> Method | None:
        """The most specific method that applies: plainly, with boxing, or with variable arity."""
        count = len(arguments)
        fitting = [
            m
            for m in methods
            if len(m.parameters) == count or (m.is_variadic and len(m.parameters) <= count + 1)
        ]
        is_unsure = any(t is self.vague or (t.cls and t.cls.node is None) for t in arguments)
        if len(fitting) < 2 or is_unsure:
            return fitting[0] if len(fitting) == 1 else None
        for phase in range(3):
            formals = {}
            for method in fitting:
                types = [self.substitute(type, bindings) for type in self.parameters(method)]
                if phase == 2 and method.is_variadic:
                    types = types[:-1] + [types[-1].element or UNKNOWN] * (count + 1 - len(types))
                if len(types) == count and all(
                    map(self._boxes_to if phase else self.is_subtype, arguments, types)
                ):
                    formals[method] = types
            if formals:
                best = [
                    m
                    for m, own in formals.items()
                    if all(all(map(self.is_subtype, own, other)) for other in formals.values())
                ]
                return best[0] if len(best) == 1 else None
        return None

    def _boxes_to(self, type: JavaType, formal: JavaType) -> bool:
        return self.is_subtype(self.boxed(type) if formal.is_reference else self.unboxed(type), formal)


def _dotted(node: Node) -> str:
    if node.type == "type_identifier":
        return text(node)
    return ".".join(
        _dotted(part) for part in parts(node) if part.type not in ("type_arguments", *_ANNOTATIONS)
    )
