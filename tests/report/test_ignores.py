import pytest

from heapwright import Finding, Position
from heapwright.report.ignores import Ignores

SAYS = "heapwright: ignore[leak] why"


@pytest.mark.parametrize(
    ("text", "reasons"),
    [
        (f"a; // {SAYS}\nb;", {1: "why"}),
        (f"/* {SAYS} */ a;\nb;", {1: "why"}),
        (f"// {SAYS}\na;\nb;", {2: "why"}),
        (f"// {SAYS}\r\na;\r\n", {2: "why"}),
        (f"// {SAYS}\n// heapwright: ignore[assertion] other\n/* more */\na;", {4: "why"}),
        (f"/*\n * {SAYS}\n * not\n */\na;", {5: "why not"}),
        (f"a; /* {SAYS}\n not */\nb;", {1: "why not"}),
        ("a; //heapwright:ignore [assertion, leak]: why", {1: "why"}),
        (f"c = '\"'; // {SAYS} \"", {1: 'why "'}),
        (f"/*@ requires a;\n  // {SAYS}\n  ensures b; */\nc;", {3: "why"}),
        (f"//@ assert a; // {SAYS}\nb;", {1: "why"}),
        (f"// {SAYS}\n//@ assert a;\nb;", {2: "why"}),
        (f"// {SAYS}\n\na;", {2: "why"}),
        (f'puts("// {SAYS}");\nb;', {}),
        (f's = """\n// {SAYS}\n""";', {}),
        ("a; /* heapwright: ignore[leak] */", {}),
        ("a; /** heapwright: ignore[leak]\n **/", {}),
        ("a; // heapwright: ignore why", {}),
        ("a; // heapwright: ignore[leaks] why", {}),
    ],
)
def test_the_lines_to_which_a_comment_applies(tmp_path, text, reasons):
    path, ignores = tmp_path / "a.c", Ignores()
    path.write_text(text)
    found = {line: ignores.reason_for(Finding("leak", Position(str(path), line), "")) for line in range(1, 7)}
    assert {line: reason for line, reason in found.items() if reason} == reasons
