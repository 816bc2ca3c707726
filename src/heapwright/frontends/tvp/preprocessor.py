"""The C preprocessor's directives in TVP files. Every token keeps the place where it was written."""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from heapwright.result import Position, Rejected
from heapwright.syntax.lexer import Lexicon, Token
from heapwright.syntax.parser import Parser
from heapwright.syntax.source import Source, read_text

LEXICON = Lexicon(
    "%% ( ) { } [ ] , = == != ==> -> <-> ! & | && || / ? : + - * < > <= >= ## .",
    name=r"%?[A-Za-z_$][\w$]*|[0-9]+[A-Za-z_][\w$]*",
    number=r"1/2|[0-9]+",
)
MOST_TOKENS = 1_000_000
DEEPEST_INCLUSION = 40

_COMMENT_OR_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)')
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)((?:.*\\\n)*.*)", re.MULTILINE)
_OPERATORS: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "||": (1, lambda a, b: bool(a or b)),
    "&&": (2, lambda a, b: bool(a and b)),
    "==": (3, operator.eq),
    "!=": (3, operator.ne),
    "<": (4, operator.lt),
    "<=": (4, operator.le),
    ">": (4, operator.gt),
    ">=": (4, operator.ge),
    "+": (5, operator.add),
    "-": (5, operator.sub),
    "*": (6, operator.mul),
}


class _Macro(NamedTuple):
    parameters: list[str] | None
    body: list[Token]


class _Conditional(NamedTuple):
    position: Position
    is_active: bool
    is_settled: bool  #: no later branch may be taken


class Preprocessor:
    def __init__(self, folders: Sequence[str], definitions: Sequence[str]) -> None:
        """A definition is `NAME` or `NAME=TEXT`."""
        self._folders = folders
        self._macros: dict[str, _Macro] = {}
        self._produced = 0
        self.files: list[str] = []
        for definition in definitions:
            name, _, text = definition.partition("=")
            self._macros[name] = _Macro(None, LEXICON.scan(Source("-D", text or "1"))[:-1])

    def read(self, path: str, depth: int = 0) -> list[Token]:
        """The file's tokens; the last one is `end`."""
        self.files.append(path)
        text = _COMMENT_OR_STRING.sub(_blank_comment, read_text(path))
        whole, tokens, start = Source(path, text), [], 0
        stack = [_Conditional(Position(path), True, True)]
        for match in [*_DIRECTIVE.finditer(text), None]:
            if stack[-1].is_active:
                tokens += self._expand(_scan(whole, start, match.start() if match else len(text))[:-1], ())
            if match:
                start = match.end()
                if not self._follow_conditional(whole, match, stack) and stack[-1].is_active:
                    tokens += self._obey(whole, match, depth)
        if len(stack) > 1:
            raise Rejected(stack[-1].position, "this conditional has no #endif", "parser.error")
        return [*tokens, Token("end", "", whole, len(text))]

    def _follow_conditional(self, whole: Source, match: re.Match[str], stack: list[_Conditional]) -> bool:
        word, position = match[1], whole.position(match.start(1), len(match[1]))
        if word in ("if", "ifdef", "ifndef"):
            is_settled = not stack[-1].is_active
        elif word in ("elif", "else", "endif"):
            if len(stack) == 1:
                raise Rejected(position, f"#{word} without #if", "parser.error")
            is_settled = stack.pop().is_settled
        else:
            return False
        if word != "endif":
            holds = not is_settled and (word == "else" or self._holds(word, _scan(whole, *match.span(2))))
            stack.append(_Conditional(position, holds, is_settled or holds))
        return True

    def _holds(self, word: str, tokens: list[Token]) -> bool:
        cursor = _Condition(tokens)
        if word in ("ifdef", "ifndef"):
            return (cursor.take("name").text in self._macros) == (word == "ifdef")
        resolved = []
        while cursor.token.kind != "end":
            token = cursor.advance()
            if token.text == "defined":
                is_bracketed = cursor.accept("(")
                is_defined = cursor.take("name").text in self._macros
                token = Token("number", str(int(is_defined)), token.source, token.offset)
                if is_bracketed:
                    cursor.expect(")")
            resolved.append(token)
        condition = _Condition([*self._expand(resolved, ()), cursor.token])
        value = condition.expression()
        if condition.token.kind != "end":
            raise condition.expected("an operator")
        return bool(value)

    def _obey(self, whole: Source, match: re.Match[str], depth: int) -> list[Token]:
        word, position = match[1], whole.position(match.start(1), len(match[1]))
        if word == "include":
            if depth == DEEPEST_INCLUSION:
                raise Rejected(position, f"files include each other more than {depth} deep", "parser.error")
            return self.read(self._find(match[2].strip().strip('"<>'), position), depth + 1)[:-1]
        if word in ("define", "undef"):
            cursor = _Condition(_scan(whole, *match.span(2)))
            name, parameters = cursor.take("name"), None
            if cursor.token.offset == name.offset + len(name.text) and cursor.accept("("):
                parameters = cursor.separated(lambda: cursor.take("name").text, ")")
            self._macros[name.text] = _Macro(parameters, cursor.tokens[cursor.index : -1])
            if word == "undef":
                del self._macros[name.text]
        elif word not in ("warning", "pragma", "line", ""):
            cause = match[2].strip() if word == "error" else "this is no known directive"
            raise Rejected(position, f"#{word}: {cause}", "parser.error")
        return []

    def _find(self, name: str, position: Position) -> str:
        for folder in (os.path.dirname(position.file), os.path.dirname(self.files[0]), *self._folders):
            path = os.path.join(folder, name.replace("\\", "/"))
            if os.path.isfile(path):
                return path
        raise Rejected(position, f"cannot find the included file `{name}`; -I names more folders")

    def _expand(self, tokens: list[Token], open_macros: tuple[str, ...]) -> list[Token]:
        self._produced += len(tokens) + 1
        if tokens and (self._produced > MOST_TOKENS or len(open_macros) > DEEPEST_INCLUSION):
            raise Rejected(tokens[0].position, f"the text expands past the limit of {MOST_TOKENS} tokens")
        if not self._macros:
            return tokens
        result, index = [], 0
        while index < len(tokens):
            token, index = tokens[index], index + 1
            macro = None if token.text in open_macros else self._macros.get(token.text)
            if macro is None or (macro.parameters is not None and _text_at(tokens, index) != "("):
                result.append(token)
                continue
            actual: dict[str, list[Token]] = {}
            if macro.parameters is not None:
                arguments, index = _arguments(tokens, index)
                if len(arguments) != len(macro.parameters):
                    raise Rejected(token.position, f"`{token.text}` takes {len(macro.parameters)} arguments")
                expanded = [self._expand(argument, (*open_macros, "")) for argument in arguments]
                actual = dict(zip(macro.parameters, expanded, strict=True))
            body = [piece for part in macro.body for piece in actual.get(part.text, [part])]
            result += self._expand(list(_paste(body)), (*open_macros, token.text))
        return result


def _blank_comment(match: re.Match[str]) -> str:
    text = match[0]
    if text.startswith('"') or (text.startswith("/*") and not text.endswith("*/")):
        return text
    return "\n".join(" " * len(line) for line in text.split("\n"))


def _scan(whole: Source, start: int, end: int) -> list[Token]:
    _, line, column, _ = whole.position(start)
    return LEXICON.scan(Source(whole.file, whole.text[start:end].replace("\\\n", " \n"), line, column))


def _text_at(tokens: list[Token], index: int) -> str:
    return tokens[index].text if index < len(tokens) else ""


def _arguments(tokens: list[Token], start: int) -> tuple[list[list[Token]], int]:
    """The arguments in the brackets that open at `start`, and the index after them."""
    arguments: list[list[Token]] = [[]]
    depth = 1
    for index in range(start + 1, len(tokens)):
        text = tokens[index].text
        depth += (text in ("(", "[", "{")) - (text in (")", "]", "}"))
        if depth == 0:
            return ([] if arguments == [[]] else arguments), index + 1
        if text == "," and depth == 1:
            arguments.append([])
        else:
            arguments[-1].append(tokens[index])
    raise Rejected(tokens[start].position, "this bracket is never closed", "parser.error")


def _paste(tokens: list[Token]) -> Iterator[Token]:
    index = 0
    while index < len(tokens):
        token, index = tokens[index], index + 1
        while _text_at(tokens, index) == "##":
            token = Token(token.kind, token.text + _text_at(tokens, index + 1), token.source, token.offset)
            index += 2
        yield token


class _Condition(Parser[int]):
    """The expression of an `#if`. A name that is no macro is 0."""

    def __init__(self, tokens: list[Token]) -> None:
        super().__init__(tokens, {text: power for text, (power, _) in _OPERATORS.items()})

    def prefix(self) -> int:
        if self.accept("("):
            value = self.expression()
            self.expect(")")
            return value
        if self.token.text in ("!", "-"):
            return int(not self.expression(6)) if self.advance().text == "!" else -self.expression(6)
        if self.token.kind != "name" and not (self.token.text.isdecimal() and len(self.token.text) < 20):
            raise self.expected("a number")
        token = self.advance()
        return 0 if token.kind == "name" else int(token.text)

    def infix(self, left: int, operator: Token, power: int) -> int:
        return _OPERATORS[operator.text][1](left, self.expression(power))
