import pytest

from heapwright.report.dot import render
from heapwright.result import Edge, Node, Picture

AWKWARD = 'say "hi" \\N &lt; ]; x -> y'
PICTURE = Picture(
    (Node(AWKWARD, AWKWARD, "variable"), Node("s", "list", "summary", ("key = 1",))),
    (Edge(AWKWARD, "s", "next", "possible"), Edge("s", "null", "next", "changed")),
)


def test_kinds_are_drawn_differently():
    text = render(PICTURE)
    assert 'n1 [label="list\\nkey = 1", shape=box, style=rounded, peripheries=2]' in text
    assert 'n0 -> n1 [label="next", style=dashed]' in text
    assert 'n1 -> n2 [label="next", color=red3' in text


def test_users_text_stays_text():
    graph = pytest.importorskip("pygraphviz").AGraph(string=render(PICTURE))
    assert (len(graph.nodes()), len(graph.edges())) == (3, 2)
    assert "\\N &amp;lt; ];" in graph.draw(format="svg", prog="dot").decode()
