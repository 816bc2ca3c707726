"""Parses a `.tvp` file: declarations, actions, and the control-flow graph."""

from __future__ import annotations

import re

from heapwright.forms import kleene
from heapwright.forms.kleene import INSTANCE, IS_NEW, TRUE, Formula, Variables
from heapwright.forms.three_valued import (
    PROPERTIES,
    Action,
    Message,
    Predicate,
    Rule,
    Specification,
    Transition,
    Update,
)
from heapwright.frontends.tvp.formulas import FormulaParser
from heapwright.result import GaveUp, Rejected
from heapwright.syntax.lexer import Token

_FLAGS = (*PROPERTIES, "abs", "nonabs", "pointer", "box")
_TEMPORARY = {IS_NEW: 1, INSTANCE: 2}
_RESERVED = (*_TEMPORARY, "sm", "inac")


def parse_program(tokens: list[Token]) -> Specification:
    return _ProgramParser(tokens).program()


class _ProgramParser(FormulaParser):
    def __init__(self, tokens: list[Token]) -> None:
        super().__init__(tokens, {})
        self._predicates: dict[str, Predicate] = {}
        self._rules: list[Rule] = []
        self._macros: dict[str, tuple[Variables, int]] = {}
        self._actions: dict[tuple[str, ...], Action] = {}
        self._bound: Variables = ()

    def program(self) -> Specification:
        self._declarations("%%")
        self.arities[IS_NEW] = 1
        while not self.accept("%%"):
            if self.token.text == "%s":
                self._declaration()
                continue
            self.expect("%action")
            name = self.identifier()
            self._macros[name] = self.variables(), self.index
            self.skip_block()
        transitions = [self._transition()]
        while self.token.kind != "end" and self.token.text != "%%":
            transitions.append(self._transition())
        printed = []
        if self.accept("%%"):
            while self.token.kind != "end":
                printed.append(self.name())
                self.accept(",")
        return Specification(self._predicates, self._rules, transitions, printed)

    def _declarations(self, close: str) -> None:
        while not self.accept(close):
            self._declaration()

    def _declaration(self) -> None:
        if self.accept("foreach"):
            self.foreach(lambda: self._declarations("}"))
        elif self.accept("%s"):
            name = self.name()
            self.sets[name] = self.set_expression()
        elif self.token.text in ("%p", "%i"):
            self._predicate(self.advance().text == "%i")
        elif self.accept("%r"):
            body = self.expression()
            self.expect("==>")
            token, head = self.token, self.expression()
            if kleene.positive(head).kind != kleene.ATOM and head not in (TRUE, kleene.FALSE):
                raise Rejected(token.position, "the head of a rule is an atom, its negation, or 0")
            self._rules.append(Rule(body, head))
        else:
            raise self.expected("a declaration (%s, %p, %i, %r or foreach) or `%%`")

    def _predicate(self, is_defined: bool) -> None:
        token, name, parameters = self.token, self.name(), self._parameters()
        if name in self._predicates or name in _RESERVED:
            raise Rejected(token.position, f"the predicate `{name}` is already declared")
        if len(parameters) > 2:
            raise GaveUp(f"`{name}` has arity {len(parameters)}; at most 2 is supported", token.position)
        definition = None
        if is_defined:
            self.expect("=")
            definition = self._formula_over(parameters)
        flags, shown = [], Predicate._field_defaults["shown"]
        while self.token.text in _FLAGS or self.token.text == "{":
            if self.accept("{"):
                shown = tuple(value.name for value in self.separated(self.kleene, "}"))
            elif PROPERTIES.get(self.token.text, len(parameters)) != len(parameters):
                raise self.error(
                    f"`{self.token.text}` needs a predicate of arity {PROPERTIES[self.token.text]}"
                )
            else:
                flags.append(self.advance().text)
        properties = tuple(flag for flag in flags if flag in PROPERTIES)
        is_pointer = "pointer" in flags or "box" in flags
        self.arities[name] = len(parameters)
        self._predicates[name] = Predicate(
            name, parameters, properties, definition, "nonabs" not in flags, is_pointer, shown
        )

    def _parameters(self) -> Variables:
        token, parameters = self.token, self.variables()
        if len(set(parameters)) < len(parameters):
            raise Rejected(token.position, "these variables must be different")
        return parameters

    def _formula(self, hidden: Variables = ()) -> Formula:
        """With the precondition's variables marked, so that no quantifier captures them."""
        names = tuple(name for name in self._bound if name not in hidden)
        return kleene.rename(self.expression(), names, tuple(f"?{name}" for name in names))

    def _formula_over(self, parameters: Variables) -> Formula:
        token, formula = self.token, self._formula(parameters)
        if stray := [name for name in sorted(formula.free) if name not in parameters and name[0] != "?"]:
            raise Rejected(token.position, f"the variable `{stray[0]}` is not bound in this formula")
        return formula

    def _unary_formula(self) -> Formula:
        token, formula = self.token, self._formula()
        if sum(name[0] != "?" for name in formula.free) != 1:
            raise Rejected(token.position, "this formula must have exactly one free variable")
        return formula

    def _transition(self) -> Transition:
        source, token, name = self.name(), self.token, self.identifier()
        self.expect("(")
        arguments = self.separated(self.name, ")")
        if name not in self._macros:
            raise Rejected(token.position, f"the action `{name}` is not declared")
        parameters, start = self._macros[name]
        if len(parameters) != len(arguments):
            raise Rejected(
                token.position, f"`{name}` takes {len(parameters)} arguments, not {len(arguments)}"
            )
        key, title = (name, *arguments), f"{name}({', '.join(arguments)})"
        if key not in self._actions:
            bindings = dict(zip(parameters, arguments, strict=True))
            try:
                self._actions[key] = self.replay(start, bindings, lambda: self._action(title))
            except Rejected as rejection:
                note = f"in {title}, used at {token.position}"
                rejection.findings = tuple(finding._replace(notes=(note,)) for finding in rejection.findings)
                raise
        return Transition(source, self._actions[key], self.name(), token.position)

    def _action(self, title: str) -> Action:
        self.expect("{")
        self._bound = ()
        self.arities.pop(INSTANCE, None)
        title = " ".join(self._text().split()) if self.accept("%t") else title
        focus = self._focus_formulas() if self.accept("%f") and self.expect("{") else []
        precondition = self.expression() if self.accept("%p") else TRUE
        self._bound = tuple(sorted(precondition.free))
        bound = tuple(f"?{name}" for name in self._bound)
        precondition = kleene.rename(precondition, self._bound, bound)
        messages, new = self._messages(), None
        if self.accept("%new"):
            new = TRUE
            if self.token.text[:1] not in ("{", "}", "%"):
                new, self.arities[INSTANCE] = self._unary_formula(), 2
        updates: dict[str, Update] = {}
        if self.accept("{"):
            self._updates(updates)
        retain = self._unary_formula() if self.accept("%retain") else None
        later = self._messages()
        self.expect("}")
        return Action(title, updates, tuple(focus), precondition, bound, messages, new, retain, later)

    def _focus_formulas(self) -> list[Formula]:
        formulas = []
        while not self.accept("}"):
            if self.accept("foreach"):
                formulas += [formula for group in self.foreach(self._focus_formulas) for formula in group]
            else:
                formulas.append(self.expression())
            self.accept(",")
        return formulas

    def _messages(self) -> tuple[Message, ...]:
        messages: list[Message] = []
        while self.accept("%message"):
            # The arrow before the text is no implication, so it is hidden while the condition is read.
            arrow = self._message_arrow()
            arrow.text = "-> "
            condition = self._formula()
            arrow.text = "->"
            self.expect("->")
            messages.append(Message(condition, self._text()))
        return tuple(messages)

    def _message_arrow(self) -> Token:
        """The last arrow before the first string or the next part of the action."""
        arrow, depth = None, 0
        for token in self.tokens[self.index :]:
            depth += (token.text == "{") - (token.text == "}")
            if token.kind in ("string", "end") or token.text[0] == "%" or depth < 0 or token.text == "=":
                break
            arrow = token if token.text == "->" else arrow
        if arrow is None:
            raise self.error("a message is a formula, `->` and a text")
        return arrow

    def _text(self) -> str:
        text = ""
        while True:
            if self.token.kind == "string":
                text += re.sub(r"\\(.)", lambda m: " " if m[1] in "nt" else m[1], self.advance().text[1:-1])
            else:
                text += self.name()
            if not self.accept("+"):
                return text

    def _accept_auto(self) -> bool:
        return self.peek().text not in ("(", "[") and self.accept("auto")

    def _updates(self, updates: dict[str, Update]) -> None:
        while not self.accept("}"):
            if self.accept("foreach"):
                self.foreach(lambda: self._updates(updates))
                continue
            token, name, parameters = self.token, self.name(), self._parameters()
            self.check_use(token, name, len(parameters))
            if name in _TEMPORARY:
                raise Rejected(token.position, f"`{name}` cannot be updated")
            self.expect("=")
            updates[name] = Update(parameters, self._formula_over(parameters), self._accept_auto())
