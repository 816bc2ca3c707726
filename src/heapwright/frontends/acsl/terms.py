"""Parses and types ACSL terms in one pass."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping

from heapwright.forms import logic
from heapwright.forms.expressions import COMPARISONS, Expression, FunctionAddress, Global, Register
from heapwright.forms.logic import CURRENT, NUMBER, SET, TRUTH, Definition, Literal, Operation, Term, Variable
from heapwright.forms.program import Function
from heapwright.forms.specification import struct_parameters
from heapwright.forms.types import NOTHING, POINTER, STRUCT, VOID, Field, Type
from heapwright.frontends.acsl import builtins, library
from heapwright.frontends.acsl.declarators import DeclaratorParser, Names
from heapwright.frontends.acsl.folds import define_fold
from heapwright.frontends.acsl.literals import character, integer_of
from heapwright.frontends.acsl.records import assembled, is_record, scalar_types
from heapwright.frontends.acsl.rules import (
    NIL,
    ONE,
    ZERO,
    Mistyped,
    Unsupported,
    connect,
    element_of,
    is_list,
    negate,
    number,
    set_of,
    truth,
)
from heapwright.frontends.acsl.subjects import names_shape
from heapwright.frontends.acsl.tokens import UNDEFINED
from heapwright.result import GaveUp, Rejected
from heapwright.syntax.lexer import Token

DEEPEST_TERM = 2000

_LEVELS = "?,<==>,==>,||,^^,&&,<-->,-->,|,^,&,== != < <= > >= \\in,<< >>,+ -,* / %,unary,[ . ->".split(",")  # noqa: SIM905
_POWERS = {symbol: power for power, level in enumerate(_LEVELS, 1) for symbol in level.split()}
_UNARY = _POWERS.pop("unary")

#: How many pointers each built-in shape takes, and the fewest and most fields.
_SHAPES = {"list": (1, 1, 1), "lseg": (2, 1, 1), "cycle": (1, 1, 1), "dlist": (1, 2, 2), "dlseg": (2, 2, 2)}
_SHAPES |= {"tree": (1, 1, 999), "graph": (1, 1, 999), "ptree": (1, 2, 999), "length": (1, 1, 1)}
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")


class TermParser(DeclaratorParser):
    """The attributes say what is in scope; the parser of clauses sets them as it goes."""

    def __init__(self, tokens: list[Token], names: Names, types: ChainMap[str, Type]) -> None:
        super().__init__(tokens, _POWERS, names, types)
        self.definitions = names.definitions
        self.scope: Mapping[str, Expression] = {}
        self.old = "Pre"  #: the label that `Old` stands for
        self.constants: Mapping[str, int] = {}
        self.bound: dict[str, Term] = {}
        self.function: Function | None = None
        self.labels: list[str] = []
        self.has_state = True  #: false directly inside a definition with several labels
        self.is_postcondition = False
        self.is_temporal = False
        self._depths: dict[Term, int] = {}

    def located(self, error: Mistyped | Unsupported, token: Token) -> Exception:
        if isinstance(error, Unsupported):
            return GaveUp(f"{error} is not modelled in annotations", token.position)
        return Rejected(token.position, str(error), "type.error")

    def brackets(self) -> Iterator[tuple[int, int]]:
        """The index of each token from here on, and how many more brackets are open before it."""
        depth = 0
        for index in range(self.index, len(self.tokens) - 1):
            yield index, depth
            depth += (self.tokens[index].text in _OPENING) - (self.tokens[index].text in _CLOSING)

    def formula(self) -> Term:
        return truth(self.rules.value(self.expression()))

    def prefix(self) -> Term:
        token = self.token
        if token.kind == "end" or token.text in (";", ")", ","):
            raise self.expected("a term")
        try:
            return self._measured(self._operand(self.advance()))
        except (Mistyped, Unsupported) as error:
            raise self.located(error, token) from None

    def infix(self, left: Term, operator: Token, power: int) -> Term:
        try:
            return self._measured(self._continuation(left, operator.text, power))
        except (Mistyped, Unsupported) as error:
            raise self.located(error, operator) from None

    def _measured(self, term: Term) -> Term:
        """A long sum is as deep as it is long, though the parser reads it in a loop."""
        if self._depth_of(term) > DEEPEST_TERM:
            raise Mistyped(f"nesting is deeper than the limit of {DEEPEST_TERM}")
        return term

    def _depth_of(self, term: Term) -> int:
        if term not in self._depths:
            self._depths[term] = 1 + max(map(self._depth_of, term.parts()), default=0)
        return self._depths[term]

    def _continuation(self, left: Term, symbol: str, power: int) -> Term:
        if symbol == "[":
            if is_list(left.type):
                return self._on_lists("nth", [left, self._range_until("]")])
            return self._stateful(self.rules.index(left, self._range_until("]")))
        if symbol in (".", "->"):
            if symbol == "->" or (self.is_java and left.type.kind == POINTER):
                left = self._stateful(self.rules.dereference(left))
            return self.rules.member(left, self.take("name").text)
        if symbol == "?":
            then = self.expression()
            self.expect(":")
            return self.rules.conditional(left, then, self.expression())
        if symbol == "\\in":
            return Operation("in", [self.rules.value(left), self._set(self.expression(power))], TRUTH)
        if symbol in COMPARISONS:
            return self._chain(left, symbol, power)
        if symbol == "*" and is_list(left.type) and self.accept("^"):
            return self._on_lists("repeat", [left, self.expression(power)])
        right = self.expression(power - (symbol in ("==>", "-->")))
        if symbol == "^" and is_list(left.type):
            return self._on_lists("concat", [left, right])
        return self.rules.binary(symbol, left, right)

    def _on_lists(self, name: str, arguments: list[Term]) -> Term:
        return builtins.on_lists(self.rules, self.library, name, arguments)

    def _compare(self, symbol: str, left: Term, right: Term) -> Term:
        if not is_list(left.type) or symbol not in ("==", "!="):
            return self.rules.compare(symbol, left, right)
        same = self._on_lists("same", [left, right])
        return same if symbol == "==" else negate(same)

    def _chain(self, left: Term, symbol: str, power: int) -> Term:
        links = []
        while True:
            right = self.expression(power)
            links.append(self._compare(symbol, left, right))
            if self.token.text not in COMPARISONS:
                return connect("&&", links)
            if "!=" in (symbol, self.token.text):
                raise Mistyped("`!=` cannot be part of a chain of comparisons")
            left, symbol = right, self.advance().text

    def _range_until(self, close: str) -> Term:
        term = Literal(-logic.FAR, NUMBER) if self.token.text == ".." else self.expression()
        if self.accept(".."):
            last = Literal(logic.FAR, NUMBER) if self.token.text == close else self.expression()
            term = Operation("..", [number(term), number(last)], set_of(NUMBER))
        self.expect(close)
        return term

    def _set(self, term: Term) -> Term:
        term = self.rules.value(term)
        if any(isinstance(part, Literal) and abs(part.value) == logic.FAR for part in logic.subterms(term)):
            raise Unsupported("a range without both bounds, other than of addresses,")
        return term if term.type.kind == SET else Operation("set", [term], set_of(term.type))

    def _stateful(self, term: Term) -> Term:
        if not self.has_state:
            raise Mistyped("there are several labels here, so memory must be read inside an `\\at`")
        return term

    def _operand(self, token: Token) -> Term:
        text = token.text
        if token.kind == "number":
            return Literal(integer_of(text), NUMBER)
        if token.kind == "string":
            return Literal(self._integer_type(["char"]).wrap(character(text)), NUMBER)
        if token.kind == "name":
            return self._builtin(text[1:], token) if text[0] == "\\" else self._name(text)
        if text == "(" and self._starts_type_name():
            type = self.type_name()
            if self.token.text in ("(", "["):
                raise Unsupported("a cast to an array, or to a pointer to one or to a function,")
            self.expect(")")
            return self.rules.cast(self.expression(_UNARY), type)
        if text == "(":
            while self.token.kind == "name" and self.peek().text == ":":
                self.seek(self.index + 2)
            return self._range_until(")")
        if text == "{":
            return self._braces()
        if text == "[" and self.accept("||") and self.expect("]"):
            return Literal(0, NIL)
        if text == "[" and self.accept("|"):
            elements = self._elements("|")
            self.expect("]")
            return builtins.list_of(self.rules, self.library, elements)
        if text not in ("!", "-", "+", "~", "*", "&"):
            self.seek(self.index - 1)
            raise self.expected("a term")
        return self._unary(text, self.expression(_UNARY))

    def _elements(self, close: str) -> list[Term]:
        return self.separated(lambda: self.rules.value(self.expression(_POWERS["|"])), close)

    def _braces(self) -> Term:
        """A set, or the update of a struct."""
        for index, depth in self.brackets():
            text = self.tokens[index].text
            if depth == 0 and text == "\\with":
                return self._update()
            if depth == 0 and text == "|" and self.starts_type(self.tokens[index + 1]):
                return self._comprehension(index)
            if depth < 0:
                break
        if self.token.text in (".", "["):
            raise Unsupported("a struct or an array that is written out")
        elements = self._elements("}")
        return Operation("set", elements, set_of(element_of(elements[0].type) if elements else NUMBER))

    def _update(self) -> Term:
        term = self.expression()
        self.expect("\\with")
        while self.accept("."):
            name = self.take("name").text
            if not self.accept("="):
                break
            term = self.rules.updated(term, name, self.expression())
            if self.accept("}"):
                return term
            self.expect(",")
        raise Unsupported("an update of anything but a field")

    def _comprehension(self, bar: int) -> Term:
        start = self.index
        self.seek(bar + 1)
        variables, names = self.binders()
        condition = self.within(names, self.formula) if self.accept(";") else Literal(1, TRUTH)
        end = self.index
        self.seek(start)
        element = self.rules.value(self.within(names, lambda: self.expression(_POWERS["|"])))
        self.expect("|")
        self.seek(end)
        self.expect("}")
        return logic.Comprehension(variables, element, condition, set_of(element_of(element.type)))

    def _unary(self, symbol: str, operand: Term) -> Term:
        if symbol == "!":
            return negate(self.rules.value(operand))
        if symbol == "*":
            return self._stateful(self.rules.dereference(operand))
        if symbol == "&":
            return self.rules.address(operand)
        operand = number(operand)
        if symbol == "-" and isinstance(operand, Literal):
            return Literal(-operand.value, NUMBER)
        if symbol == "+":
            return operand
        return Operation("-", [Literal(-1, NUMBER) if symbol == "~" else ZERO, operand], NUMBER)

    def _is_variable(self, name: str) -> bool:
        return name in self.bound or name in self.scope

    def _starts_type_name(self) -> bool:
        return self.starts_type(self.token) and not self._is_variable(self.token.text)

    def _means_definition(self, name: str) -> bool:
        """A local name hides a logic constant. One at file scope does not, and nor is it hidden."""
        if self.token.text in ("(", "{"):
            return True
        if name in self.bound or isinstance(self.scope.get(name), Register):
            return False
        is_c_name = isinstance(self.scope.get(name), Global) or name in self.constants
        if name in self.scope and not is_c_name:  # It is a function too.
            return any(not definition.signature for definition in self.definitions[name])
        if is_c_name and any(not definition.parameters for definition in self.definitions[name]):
            raise Mistyped(f"`{name}` is both a logic constant and a name of the program")
        return not is_c_name

    def _size(self) -> Term:
        self.expect("(")
        type = self.type_name() if self._starts_type_name() else self.expression().type
        self.expect(")")
        if not type.size:
            raise Unsupported(f"the size of a `{type}`")
        return Literal(type.size, NUMBER)

    def _name(self, name: str) -> Term:
        if name in self.unmodelled and (self.token.text in ("(", "{") or not self._is_variable(name)):
            raise Unsupported(f"`{name}`, which needs {self.unmodelled[name]},")
        if name in self.definitions and self._means_definition(name):
            return self._application(self.definitions[name])
        if name in self.bound:
            return self.bound[name]
        if self.token.text in ("(", "{") and not self.is_java and (known := self.library.named(name)):
            return self._application(known)
        if name in self.scope:
            return self._variable(self.scope[name])
        if name in self.constants:
            return Literal(self.constants[name], NUMBER)
        if name == "sizeof":
            return self._size()
        if name in ("null", "NULL", "true", "false"):
            return self._builtin(name.lower(), self.token)
        if self._is_variable("this"):
            return self.rules.member(self.rules.dereference(self._name("this")), name)
        if UNDEFINED + name in self.types or name in library.UNMODELLED:
            raise Unsupported(f"`{name}`, which no file of the command defines,")
        raise Mistyped(f"`{name}` is not declared here")

    def _variable(self, variable: Expression) -> Term:
        if isinstance(variable, FunctionAddress):
            return logic.Routine(variable)
        if isinstance(variable, Global):
            address = logic.Static(variable, self.rules.pointer_to(variable.content))
            return self._stateful(self.rules.dereference(address))
        assert isinstance(variable, Register)
        term: Term = logic.Local(variable)
        if variable.in_memory or (self.function and variable in struct_parameters(self.function)):
            term = self.rules.dereference(term)
        return logic.At(term, "Pre") if self.is_postcondition else term

    def _application(self, overloads: list[Definition]) -> Term:
        labels = self.separated(self._label, "}") if self.accept("{") else [CURRENT]
        arguments = self.separated(self.expression, ")") if self.accept("(") else []
        return self.rules.apply(overloads, labels, arguments)

    def _label(self) -> str:
        name = self.take("name").text
        if name == "Init":
            raise Unsupported("the label `Init`")
        if name not in self.labels:
            raise Mistyped(f"the label `{name}` is not visible here")
        return self.old if name == "Old" and self.function else name

    def within(self, names: Mapping[str, Term], parse: Callable[[], Term]) -> Term:
        outer = self.bound
        self.bound = {**outer, **names}
        term = parse()
        self.bound = outer
        return term

    def _builtin(self, name: str, token: Token) -> Term:
        if name in ("true", "false"):
            return Literal(int(name == "true"), TRUTH)
        if name == "null":
            return Literal(0, self.rules.pointer_to(NOTHING))
        if name == "empty":
            return Operation("set", [], set_of(NUMBER))
        if name == "result":
            return self._result()
        if name in ("forall", "exists"):
            variables, names = self.binders()
            self.expect(";")
            return logic.Quantifier(name == "forall", variables, self.within(names, self.formula))
        if name == "Nil":
            return Literal(0, NIL)
        if name == "let":
            return self._let()
        if name in logic.TEMPORAL:
            return self._temporal(name)
        is_shape = name in _SHAPES and names_shape([each.text for each in self.tokens], self.index - 1)
        labels = self.separated(self._label, "}") if self.accept("{") else []
        if not self.accept("(") or (
            labels and name not in (*builtins.STATEFUL, "fresh", "base_addr", "offset")
        ):
            raise Unsupported(f"`\\{name}`")
        if name in ("at", "old"):
            return self._at(name)
        if is_shape:
            return self._shape(name)
        if name in ("sum", "product", "numof"):
            return self._fold(name, token)
        if name in ("typeof", "type"):
            raise Unsupported(f"`\\{name}`")
        first = self.index
        arguments = [self.rules.value(a) for a in self.separated(self.expression, ")")]
        if name == "fresh" and len(arguments) == 2 and len(labels) in (0, 2):
            if not labels and "Pre" not in self.labels:
                raise Mistyped("`\\fresh` needs two labels here")
            return builtins.fresh(self.rules, arguments[0], arguments[1], labels or [self.old, CURRENT])
        if labels and len(arguments) == 1:
            return builtins.at_label(arguments[0], labels[0], lambda p: self._function(name, [p]))
        term = self._function(name, arguments)
        if name in builtins.STATEFUL:
            self._stateful(term)
        if isinstance(term, Operation) and name in ("valid", "valid_read"):
            term.text = self.written(self.tokens[first], self.tokens[self.index - 1])
        return term

    def written(self, first: Token, end: Token) -> str:
        """The source from one token up to another, on one line."""
        return " ".join(first.source.text[first.offset : end.offset].replace("@", " ").split())

    def binders(self) -> tuple[list[Variable], dict[str, Term]]:
        return self.scalar_variables(self.variables())

    def scalar_variables(self, declared: list[Variable]) -> tuple[list[Variable], dict[str, Term]]:
        """A variable for each scalar of these, and what their names stand for."""
        variables: list[Variable] = []
        names: dict[str, Term] = {}
        for each in declared:
            if each.type.is_aggregate and not is_record(each.type):
                raise Unsupported(f"a logic variable that is a whole `{each.type}`")
            scalars = [Variable(each.name, type) for type in scalar_types(each.type)]
            names[each.name] = assembled(each.type, iter(scalars))
            variables += scalars
        return variables, names

    def _result(self) -> Term:
        if self.function is None or not self.is_postcondition or self.function.result.kind == VOID:
            raise Mistyped("`\\result` is only for the `ensures` of a function that returns a value")
        type = self.function.result
        if type.is_aggregate:
            return logic.Read(logic.Returned(self.rules.pointer_to(type)), type)
        return logic.Returned(type)

    def _let(self) -> Term:
        name = self.take("name").text
        self.expect("=")
        value = self.rules.value(self.expression())
        self.expect(";")
        if value.type.kind == SET or value.type is NIL:
            raise Unsupported(f"a `\\let` of a `{value.type}`")
        variables, names = self.scalar_variables([Variable(name, value.type)])
        body = self.within(names, self.expression)
        scalars = self.rules.scalars(body) if body.type.kind == STRUCT else [body]
        for variable, scalar in zip(variables, self.rules.scalars(value), strict=True):
            scalars = [logic.Let(variable, scalar, each) for each in scalars]
        return assembled(body.type, iter(scalars)) if body.type.kind == STRUCT else scalars[0]

    def _temporal(self, name: str) -> Term:
        if not self.is_temporal:
            raise Mistyped(f"`\\{name}` is only for `temporal` clauses")
        operands = self.separated(self.formula, ")") if name != "terminated" and self.expect("(") else []
        if len(operands) != {"until": 2, "terminated": 0}.get(name, 1):
            raise Mistyped(f"`\\{name}` does not take {len(operands)} formulas")
        return Operation(name, operands, TRUTH)

    def _at(self, name: str) -> Term:
        outer, self.has_state = self.has_state, True
        term = self.expression()
        self.has_state = outer
        if name == "old" and "Pre" not in self.labels:
            raise Mistyped("`\\old` is only for annotations of functions")
        label = self._label() if name == "at" and self.expect(",") else self.old
        self.expect(")")
        return term if term.type is NIL else logic.At(term, label)

    def _shape(self, name: str) -> Term:
        count, fewest, most = _SHAPES[name]
        pointers = []
        for _ in range(count):
            pointers.append(self.rules.pointer(self.expression()))
            self.expect(",")
        targets = [pointer.type.target for pointer in pointers]
        owner = next((target for target in targets if target and target.kind == STRUCT), None)
        if owner is None:
            raise Mistyped(f"`\\{name}` needs a pointer to a struct")
        fields = self.separated(lambda: self._link(owner), ")")
        if not fewest <= len(fields) <= most or len({field.offset for field in fields}) < len(fields):
            raise Mistyped(f"`\\{name}` takes {fewest}{' or more' if most > fewest else ''} different fields")
        pointers = [self.rules.convert(pointer, self.rules.pointer_to(owner)) for pointer in pointers]
        return logic.Shape(name, pointers, owner, fields)

    def _link(self, owner: Type) -> Field:
        path = ""
        while self.token.text not in (",", ")"):
            path += self.advance().text
        for field in owner.scalars():
            if field.name == path and field.type.kind == POINTER:
                return field
        raise Mistyped(f"`{owner}` has no pointer field `{path}`")

    def _fold(self, name: str, token: Token) -> Term:
        lowest = number(self.expression())
        self.expect(",")
        highest = number(self.expression())
        self.expect(",")
        self.expect("\\lambda")
        index, *others = self.variables()
        if others or index.type is not NUMBER:
            raise Mistyped(f"the `\\lambda` of `\\{name}` binds one `integer`")
        self.expect(";")
        body = self.within({index.name: index}, self.expression)
        self.expect(")")
        body = Operation("?:", [truth(body), ONE, ZERO], NUMBER) if name == "numof" else number(body)
        return define_fold(name, token.position, index, body, [lowest, highest])

    def _function(self, name: str, arguments: list[Term]) -> Term:
        count = len(arguments)
        if name in builtins.ON_LISTS:
            return self._on_lists(name, arguments)
        if term := builtins.on_numbers(name, arguments) or builtins.on_memory(self.rules, name, arguments):
            return term
        if (name in ("union", "inter") and count > 0) or (name == "subset" and count == 2):
            sets = [self._set(argument) for argument in arguments]
            return Operation(name, sets, TRUTH if name == "subset" else sets[0].type)
        raise Unsupported(f"`\\{name}` with {count} argument{'' if count == 1 else 's'}")
