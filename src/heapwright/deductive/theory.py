"""The heap-free part of a Viper program in SMT-LIB: sorts, operators, domains and their axioms.

A generic domain is instantiated at the types that queries mention, down to a little below the deepest
type in the program.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial, reduce

from heapwright.deductive.applications import applications
from heapwright.deductive.collections import declare_collection
from heapwright.deductive.symbols import Symbols, symbol
from heapwright.deductive.triggers import is_pattern, with_triggers
from heapwright.forms.viper import COLLECTIONS, INT, PERM, REF, Domain, Expr, Program, Type, conjuncts
from heapwright.smt import terms
from heapwright.smt.library import Axiom, Library, Loader, symbols
from heapwright.smt.terms import call

_SIMPLE = {"Int": "Int", "Bool": "Bool", "Perm": "Real", "Ref": "Ref"}
_CONSTANTS = {"null": "null", "write": terms.ONE, "none": terms.ZERO}
_OPERATORS: dict[str, Callable[..., str]] = {
    "!": terms.negation,
    "&&": lambda a, b: terms.conjunction((a, b)),
    "||": lambda a, b: terms.disjunction((a, b)),
    "==>": terms.implication,
    "?:": terms.choice,
    "+": terms.plus,
    "-": terms.minus,
    "<": terms.less,
    "<=": terms.at_most,
    ">": lambda a, b: terms.less(b, a),
    ">=": lambda a, b: terms.at_most(b, a),
    "div": partial(call, "div"),
    "%": partial(call, "mod"),
    "factor": partial(call, "factor"),
}
_MEMBERS = {"index": "at", "++": "append"}
_LONGEST_CHAIN = 3
Types = dict[str, Type]


class Theory:
    """`functions` are the symbols of the program's functions, which a back end declares."""

    def __init__(self, program: Program, functions: Mapping[str, Symbols]) -> None:
        self.program = program
        self.library = Library()
        self.library.function("null", (), self.library.sort("Ref"))
        self.library.function("factor", ("Int",), "Bool")
        self._functions = functions
        self._sorts = {Type(name): sort for name, sort in _SIMPLE.items()}
        self._instances: dict[str, tuple[str, tuple[Type, ...]]] = {}
        self._generic: dict[str, list[tuple[Expr, list[Expr], Domain]]] = {}
        self._instantiated: dict[tuple[Expr, tuple[Type, ...]], list[Axiom]] = {}
        self._deepest = 0
        self._variables = 0

    def add_axioms(self) -> None:
        """Call once, after the program's functions have been declared in the library."""
        unique: dict[Type, list[str]] = {}
        for domain in self.program.domains.values():
            for axiom in domain.axioms:
                if domain.parameters:
                    uses = [node for node in axiom.walk() if node.op == "apply" and node.type_args]
                    for name in dict.fromkeys(node.name for node in uses):
                        self._generic.setdefault(name, []).append((axiom, uses, domain))
                else:
                    for part in self._axioms(axiom, {}):
                        self.library.add(part)
            for function in domain.functions:
                if function.unique and not function.parameters and not domain.parameters:
                    unique.setdefault(function.type, []).append(self.domain_function(function.name, ()))
        for constants in unique.values():
            if len(constants) > 1:
                self.library.add(self.library.axiom(call("distinct", *constants), constants))

    def sort(self, type: Type) -> str:
        if type not in self._sorts:
            self._sorts[type] = self._new_sort(type)
        return self._sorts[type]

    def _suffix(self, types: tuple[Type, ...]) -> str:
        return f"<{'~'.join(symbol(type.name) + self._suffix(type.args) for type in types)}>" if types else ""

    def _new_sort(self, type: Type) -> str:
        name = "S." + self._suffix((type,))[1:-1]
        domain = self.program.domains.get(type.name)
        if domain and domain.interpretation:
            return domain.interpretation
        self.library.sort(name)
        if type.name in COLLECTIONS:
            sorts = {"S": name, "E": self.sort(type.args[0]), "V": self.sort(type.args[-1])}
            if type.name == "Map":
                sorts["KEYS"], sorts["VALUES"] = [self.sort(Type("Set", (arg,))) for arg in type.args]
            declare_collection(self.library, type.name, sorts)
        elif domain and type.args:
            types = dict(zip(domain.parameters, type.args, strict=True))
            self.library.on_use[name] = lambda _: [
                part for axiom in domain.axioms for part in self._instantiate(axiom, types)
            ]
        return name

    def domain_function(self, name: str, type_args: tuple[Type, ...]) -> str:
        function = self.program.domain_functions[name]
        instance = function.interpretation or f"d.{symbol(name)}{self._suffix(type_args)}"
        if not function.interpretation and instance not in self._instances:
            self._instances[instance] = (name, type_args)
            types = dict(zip(self.program.domains[function.domain].parameters, type_args, strict=True))
            arguments = [self.sort(parameter.type.substitute(types)) for parameter in function.parameters]
            self.library.function(instance, arguments, self.sort(function.type.substitute(types)))
            if type_args:
                self.library.on_use[instance] = partial(self._axioms_about, name, type_args)
        return instance

    def equal(self, type: Type, left: str, right: str) -> str:
        if type.name in COLLECTIONS and left != right:
            return f"({self.sort(type)}.equal {left} {right})"
        return terms.equal(left, right)

    def contains(self, type: Type, collection: str, element: str) -> str:
        if type.name == "Map":
            type, collection = Type("Set", type.args[:1]), f"({self.sort(type)}.keys {collection})"
        return f"({self.sort(type)}.has {collection} {element})"

    def size(self, type: Type, collection: str) -> str:
        if type.name == "Map":
            type, collection = Type("Set", type.args[:1]), f"({self.sort(type)}.keys {collection})"
        return f"({self.sort(type)}.size {collection})"

    def excludes(self, type: Type, value: str, new: str) -> str:
        """That a value from before an allocation does not refer to the new object."""
        if type.args == (REF,) and type.name in COLLECTIONS:
            inside = self.contains(type, value, new)
            return terms.equal(inside, "0") if type.name == "Multiset" else terms.negation(inside)
        return terms.negation(terms.equal(new, value)) if type == REF else terms.TRUE

    def definedness(self, expr: Expr, operands: list[str]) -> list[tuple[str, str]]:
        """What a partial operator requires of its second operand, each with the reason to report."""
        if expr.op in ("div", "%", "/"):
            zero = "0" if expr.args[1].type == INT else terms.ZERO
            return [(terms.negation(terms.equal(operands[1], zero)), "division.by.zero")]
        if expr.op not in ("index", "update"):
            return []
        type, collection, index = expr.args[0].type, operands[0], operands[1]
        if type.name == "Seq":
            within = terms.less(index, self.size(type, collection))
            return [(terms.at_most("0", index), "seq.index.negative"), (within, "seq.index.length")]
        return [(self.contains(type, collection, index), "map.key.contains")] if expr.op == "index" else []

    def operation(self, expr: Expr, operands: list[str], in_trigger: bool = False) -> str:
        """The value of a literal or of a heap-free operator, given the values of its operands."""
        op, args = expr.op, expr.args
        if op in _OPERATORS:
            return _OPERATORS[op](*operands)
        if op == "int" or op == "bool":
            return expr.name
        if op == "apply":
            return call(self.domain_function(expr.name, expr.type_args), *operands)
        if op == "==" or op == "!=":
            same = self.equal(args[0].type, *operands)
            return same if op == "==" else terms.negation(same)
        if op in _CONSTANTS:
            return _CONSTANTS[op]
        if op == "neg":
            return terms.minus("0" if expr.type == INT else terms.ZERO, operands[0])
        if op == "*" or op == "/":
            if expr.type == PERM:
                operands = [
                    terms.to_real(o) if a.type == INT else o for a, o in zip(args, operands, strict=True)
                ]
            return terms.times(*operands) if op == "*" else terms.quotient(*operands)
        if op == "in":
            return self._membership(args[1].type, operands[1], operands[0], in_trigger)
        if op == "size":
            return self.size(args[0].type, operands[0])
        if op == "literal":
            return self._literal(expr.type, operands)
        return call(
            f"{self.sort(expr.type if op == 'range' else args[0].type)}.{_MEMBERS.get(op, op)}", *operands
        )

    def _membership(self, type: Type, collection: str, element: str, in_trigger: bool) -> str:
        sort = self.sort(type)
        if collection.startswith(f"({sort}.range "):
            return f"({sort}.within {element} {collection.partition(' ')[2]}"
        if in_trigger and type.name == "Seq":
            return f"({sort}.seen {collection} {element})"
        return self.contains(type, collection, element)

    def _sequence(self, type: Type, length: int) -> str:
        """A function for the literals of one length. A short one is also a chain of `++`."""
        sort, element = self.sort(type), self.sort(type.args[0])
        name, items = f"{sort}.of{length}", [f"x{index}" for index in range(length)]
        if name not in self.library.declarations:
            whole = call(self.library.function(name, [element] * length, sort), *items)
            facts = [f"(= ({sort}.at s {index}) {item})" for index, item in enumerate(items)]
            facts.append(f"(= ({sort}.size s) {length})")
            if length <= _LONGEST_CHAIN:
                chain = reduce(partial(call, f"{sort}.append"), [f"({sort}.unit {item})" for item in items])
                facts.append(f"(= s {chain})")
            body = f"(let ((s {whole})) {terms.conjunction(facts)})"
            self.library.law([(item, element) for item in items], body, whole, free=True)
        return name

    def _literal(self, type: Type, items: list[str]) -> str:
        sort = self.sort(type)
        if type.name == "Seq" and items:
            return call(self._sequence(type, len(items)) if len(items) > 1 else f"{sort}.unit", *items)
        if type.name == "Map":
            items = [f"{key} {value}" for key, value in zip(items[::2], items[1::2], strict=True)]
        return reduce(
            partial(call, f"{sort}.{'update' if type.name == 'Map' else 'insert'}"), items, f"{sort}.empty"
        )

    def _axioms(self, axiom: Expr, types: Types) -> Iterator[Axiom]:
        parts = list(conjuncts(_specialised(axiom, types) if types else axiom))
        applied = [applications(part, lambda name: bool(self._functions[name].defined)) for part in parts]
        for part in parts + [fact for facts in applied for fact in facts]:
            self._variables = 0
            patterns: list[str] = []
            text = self._quantifier(part, {}, patterns) if part.op == "forall" else self._translate(part, {})
            if not patterns and types:
                patterns = [name for name in symbols(text) if name in self._instances]
            yield self.library.axiom(text, patterns)

    def _translate(self, expr: Expr, values: dict[str, str], in_trigger: bool = False) -> str:
        op = expr.op
        if op == "var":
            return values[expr.name]
        if op == "let":
            value = self._translate(expr.args[0], values, in_trigger)
            return self._translate(expr.args[1], values | {expr.bound[0].name: value}, in_trigger)
        if expr.bound:
            return self._quantifier(expr, values, [])
        operands = [self._translate(arg, values, in_trigger) for arg in expr.args]
        if op == "call":
            function = self._functions[expr.name]
            return call(function.limited if in_trigger else function.full, *operands)
        if op == "applied":
            return call(self._functions[expr.name].defined, *operands)
        return operands[0] if op == "reveal" else self.operation(expr, operands, in_trigger)

    def _quantifier(self, expr: Expr, values: dict[str, str], patterns: list[str]) -> str:
        expr = with_triggers(expr)
        binders = [(f"x{self._variables + i}!", self.sort(v.type)) for i, v in enumerate(expr.bound)]
        self._variables += len(binders)
        names = [name for name, _ in binders]
        values = values | {variable.name: name for variable, name in zip(expr.bound, names, strict=True)}
        for trigger in expr.triggers:
            parts = [self._translate(term, values, True) for term in trigger]
            if is_pattern(parts, names):
                patterns.append(" ".join(parts))
        return terms.quantifier(expr.op, binders, self._translate(expr.args[0], values), patterns)

    def _instantiate(self, axiom: Expr, types: Types) -> list[Axiom]:
        if not self._deepest:
            exprs = [expr for member in self.program.members() for expr in member.expressions()]
            self._deepest = 1 + max(
                map(_depth, {node.type for expr in exprs for node in expr.walk()}), default=1
            )
        key = (axiom, tuple(types[name] for name in sorted(types)))
        if key not in self._instantiated:
            shallow = all(_depth(type) <= self._deepest for type in types.values())
            self._instantiated[key] = list(self._axioms(axiom, types)) if shallow else []
        return self._instantiated[key]

    def _axioms_about(self, name: str, type_args: tuple[Type, ...], loader: Loader) -> Iterator[Axiom]:
        """The instances of generic axioms that mention this instance of a function."""
        for axiom, uses, domain in self._generic.get(name, ()):
            for node in uses:
                types = _match(node.type_args, type_args, {}) if node.name == name else None
                for complete in [] if types is None else self._completions(types, uses, loader):
                    yield from self._instantiate(axiom, dict.fromkeys(domain.parameters, INT) | complete)

    def _completions(self, types: Types, uses: list[Expr], loader: Loader) -> Iterator[Types]:
        """Extends `types` to the other type variables, by the instances that are in use."""
        open_uses = [node for node in uses if any(_is_open(type, types) for type in node.type_args)]
        if not open_uses:
            yield types
            return
        for name, type_args in [self._instances[used] for used in loader.used if used in self._instances]:
            for node in open_uses:
                extended = _match(node.type_args, type_args, types) if node.name == name else None
                if extended is not None:
                    yield from self._completions(extended, uses, loader)


def _depth(type: Type) -> int:
    return 1 + max(map(_depth, type.args), default=0)


def _is_open(type: Type, types: Types) -> bool:
    return type.name not in types if type.name[0] == "'" else any(_is_open(arg, types) for arg in type.args)


def _match(patterns: tuple[Type, ...], subjects: tuple[Type, ...], types: Types) -> Types | None:
    found: Types | None = dict(types)
    for pattern, subject in zip(patterns, subjects, strict=True):
        if found is None or (pattern.name[0] == "'" and found.setdefault(pattern.name, subject) != subject):
            return None
        if pattern.name[0] != "'":
            found = _match(pattern.args, subject.args, found) if pattern.name == subject.name else None
    return found


def _specialised(expr: Expr, types: Types) -> Expr:
    copy = expr.map(lambda operand: _specialised(operand, types))
    copy.type = expr.type.substitute(types)
    copy.type_args = tuple(type.substitute(types) for type in expr.type_args)
    copy.bound = tuple(variable._replace(type=variable.type.substitute(types)) for variable in expr.bound)
    return copy
