import pytest

from heapwright.result import Rejected
from heapwright.syntax.lexer import Lexicon
from heapwright.syntax.parser import Parser
from heapwright.syntax.source import Source


class Arithmetic(Parser):
    def prefix(self):
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return inner
        return int(self.take("number").text)

    def infix(self, left, operator, power):
        right = self.expression(power)
        return left - right if operator.text == "-" else left * right


def evaluate(text):
    return Arithmetic(Lexicon("- * ( )").scan(Source("a", text)), {"-": 1, "*": 2}).expression()


def test_precedence_and_grouping():
    assert evaluate("20 - 2 * 3 /* six */ - (5 - 1)") == 10


@pytest.mark.parametrize(
    ("text", "where", "cause"),
    [
        ("1 -\n  ?", "a:2:3", "unexpected '?'"),
        ("(1", "a:1:3", "expected `)`"),
        ("1 /* x", "a:1:3", "never closed"),
        ("(" * 1000, "a:1:401", "nesting"),
    ],
)
def test_errors_are_located(text, where, cause):
    with pytest.raises(Rejected) as caught:
        evaluate(text)
    [finding] = caught.value.findings
    assert str(finding.position) == where
    assert cause in finding.message
