"""The tokens of an annotation, after C's macros are expanded in it.

A token that comes from a macro's body has the position of the macro's use.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from heapwright.forms.commands import Annotation
from heapwright.result import Rejected
from heapwright.syntax.lexer import Lexicon, Token
from heapwright.syntax.source import Source

LONGEST_EXPANSION = 200_000
#: Among the types of an annotation, this precedes the name of a variable that no file defines.
UNDEFINED = "extern "
#: In the scope behind a statement with a contract, this precedes each variable that the statement declares.
DECLARED = "declared "

SHAPE_BUILT_INS = frozenset(
    f"\\{name}"
    for name in "list lseg cycle dlist dlseg tree ptree graph length nodes cell".split()  # noqa: SIM905
)

_LEXICON = Lexicon(
    "<==> ==> <--> --> ... .. -> <= >= == != && || ^^ << >> ## "
    "( ) [ ] { } , ; : ? . + - * / % & | ^ ~ ! < > = #",
    name=r"\\?[^\W\d]\w*",
    number=r"\d\w*(?:\.(?!\.)\w*)?",
    comments=r"@|//[^\n]*|\\\n",
    string=r"""'(?:[^'\\\n]|\\.)+'|"(?:[^"\\\n]|\\.)*\"""",
)
_UNICODE = {"∀": "\\forall", "∃": "\\exists", "⇒": "==>", "⇔": "<==>", "∧": "&&", "∨": "||", "¬": "!"}
_UNICODE |= {"≤": "<=", "≥": ">=", "≡": "==", "≢": "!=", "≠": "!=", "∈": "\\in", "ℤ": "integer", "⊻": "^^"}
#: Tokens of ACSL that a macro's body, having been read as C, has in pieces.
_SPLIT = re.compile(r"\\ |<= = >|== >|\^ \^|\. \.")
_DELIMITERS = re.compile(r"\A/[*/]?@|[*@]/\Z")


def scan(annotation: Annotation) -> list[Token]:
    file, line, column, _ = annotation.position
    text = _DELIMITERS.sub(lambda match: " " * len(match[0]), annotation.text)
    if not text.isascii():
        text = "".join(f" {_UNICODE[letter]} " if letter in _UNICODE else letter for letter in text)
    return _Expander(annotation.macros).expand(
        _LEXICON.scan(Source(file, text, line, column)), frozenset(["assert"])
    )


class _Expander:
    def __init__(self, macros: Mapping[str, str]) -> None:
        self._macros = macros
        self._produced = 0

    def expand(self, tokens: list[Token], hidden: frozenset[str]) -> list[Token]:
        output: list[Token] = []
        index = 0
        while index < len(tokens):
            token = tokens[index]
            index += 1
            text = self._macros.get(token.text) if token.kind == "name" and token.text not in hidden else None
            opens = index < len(tokens) and tokens[index].text == "("
            if text is None or (text.startswith("(") and not opens):
                output.append(token)
                continue
            body = self._body(token, text)
            if text.startswith("("):
                arguments, index = _arguments(tokens, index)
                body = self._substitute(token, body, arguments, hidden)
            self._produced += len(body) + 1
            if self._produced > LONGEST_EXPANSION:
                raise Rejected(token.position, f"macros expand to more than {LONGEST_EXPANSION} tokens here")
            output += self.expand(body, hidden | {token.text})
            if body and output and output[-1].text != token.text and self._takes_arguments(output[-1]):
                tokens, index = [output.pop(), *tokens[index:]], 0  # They may follow the expansion.
        return output

    def _takes_arguments(self, token: Token) -> bool:
        return token.kind == "name" and self._macros.get(token.text, "").startswith("(")

    def _body(self, use: Token, text: str) -> list[Token]:
        try:
            tokens = _LEXICON.scan(Source("", _SPLIT.sub(lambda match: match[0].replace(" ", ""), text)))[:-1]
        except Rejected:
            raise Rejected(use.position, f"the macro `{use.text}` is no part of an ACSL term") from None
        return [Token(token.kind, token.text, use.source, use.offset) for token in tokens]

    def _substitute(
        self, use: Token, definition: list[Token], arguments: list[list[Token]], hidden: frozenset[str]
    ) -> list[Token]:
        parameters, start = _arguments(definition, 0)
        names = [parameter[0].text for parameter in parameters]
        if names[-1:] == ["..."]:
            names[-1] = "__VA_ARGS__"
            comma = Token("symbol", ",", use.source, use.offset)
            rest = [token for argument in arguments[len(names) - 1 :] for token in (comma, *argument)]
            arguments[len(names) - 1 :] = [rest[1:]]
        if len(names) != len(arguments):
            raise Rejected(use.position, f"the macro `{use.text}` takes {len(names)} arguments")
        given = dict(zip(names, arguments, strict=True))
        body = definition[start:]
        output: list[Token] = []
        for index, token in enumerate(body):
            glued = index > 0 and body[index - 1].text == "##"
            piece = given.get(token.text, [] if token.text == "##" else [token])
            if glued and output and piece:
                left = output.pop()
                piece = [Token(left.kind, left.text + piece[0].text, use.source, use.offset), *piece[1:]]
            elif token.text in given and not any(after.text == "##" for after in body[index + 1 : index + 2]):
                piece = self.expand(piece, hidden)
            output += piece
        return output


def _arguments(tokens: list[Token], opening: int) -> tuple[list[list[Token]], int]:
    """The comma-separated pieces inside the bracket at `opening`, and the index after its end."""
    arguments: list[list[Token]] = [[]]
    depth = 0
    for index in range(opening + 1, len(tokens)):
        text = tokens[index].text
        if text == ")" and depth == 0:
            return ([] if arguments == [[]] else arguments), index + 1
        depth += (text == "(") - (text == ")")
        if text == "," and depth == 0:
            arguments.append([])
        else:
            arguments[-1].append(tokens[index])
    raise Rejected(tokens[opening].position, "this bracket is never closed", "parser.error")
