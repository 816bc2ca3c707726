"""A picture laid out by Graphviz, as an `svg` element that the page's style sheet colours."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from heapwright.report import dot
from heapwright.result import Picture

#: Graphviz's time grows steeply past these, and nobody can read the drawing.
MOST_NODES, _MOST_EDGES = 120, 300
_CLUTTER = re.compile(r'<!--.*?-->|<title>.*?</title>|<polygon fill="white" stroke="none"[^>]*>', re.DOTALL)
_TAG = re.compile(r"<[^>]*>")
_UNNEEDED = re.compile(r'\s(?:id|xmlns(?::\w+)?|font-family|xml:space)="[^"]*"')


def cut(picture: Picture) -> Picture:
    """As much of its beginning as can be drawn."""
    if len(picture.nodes) <= MOST_NODES and len(picture.edges) <= _MOST_EDGES:
        return picture
    nodes = picture.nodes[:MOST_NODES]
    ids = {node.id for node in nodes}
    return Picture(
        nodes, tuple(e for e in picture.edges if e.source in ids and e.target in ids)[:_MOST_EDGES]
    )


@contextmanager
def _silenced() -> Iterator[None]:
    """The libraries that come with Graphviz complain of the system's font settings, to no one's benefit."""
    saved, sink = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(sink, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(sink)


def render(picture: Picture) -> str:
    import pygraphviz

    with _silenced():
        drawn: str = pygraphviz.AGraph(string=dot.render(picture)).draw(format="svg", prog="dot").decode()
    return _TAG.sub(lambda tag: _UNNEEDED.sub("", tag[0]), _CLUTTER.sub("", drawn[drawn.index("<svg") :]))
