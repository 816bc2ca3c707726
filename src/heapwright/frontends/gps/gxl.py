"""Reads a graph in GXL, the XML format of Groove's rules, host graphs and type graphs."""

from __future__ import annotations

from pyexpat import ErrorString, ExpatError, ParserCreate

from heapwright.forms.grammars import Arrow, Drawing
from heapwright.result import Position, Rejected
from heapwright.syntax.source import read_unicode

_TAGS = ("gxl", "graph", "node", "edge", "attr", "type")


def read(path: str) -> Drawing:
    reader = _Reader(path)
    try:
        reader.parser.Parse(read_unicode(path), True)
    except ExpatError as error:
        position = Position(path, error.lineno, error.offset + 1)
        raise Rejected(position, f"this is not XML: {ErrorString(error.code)}", "parser.error") from None
    if reader.graphs != 1:
        raise Rejected(Position(path, 1, 1), "expected one <graph> element", "parser.error")
    for arrow in reader.arrows:
        if missing := [end for end in (arrow.source, arrow.target) if end not in reader.nodes]:
            raise Rejected(Position(path, arrow.line), f"there is no node `{missing[0]}`", "parser.error")
    return Drawing(path, tuple(reader.nodes), tuple(reader.arrows), tuple(reader.properties))


class _Reader:
    def __init__(self, path: str) -> None:
        self.path = path
        self.graphs = 0
        self.nodes: dict[str, None] = {}
        self.arrows: list[Arrow] = []
        self.properties: list[tuple[str, str]] = []
        self._open: list[tuple[str, dict[str, str]]] = [("", {})]
        self._text: list[str] = []
        self._labelled = 0  #: how many arrows there were when the current edge began
        self.parser = ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._text.append

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append((tag, attributes))
        self._text.clear()
        if tag not in _TAGS and all(outer != "attr" for outer, _ in self._open):
            raise self._unsupported(f"the element <{tag}> is not supported")
        if tag == "graph" and attributes.get("edgeids") == "true":
            raise self._unsupported("parallel edges are not supported")
        if tag == "graph":
            self.graphs += 1
        elif tag == "edge":
            self._labelled = len(self.arrows)
        elif tag == "node":
            self.nodes[attributes.get("id", "")] = None

    def _end(self, tag: str) -> None:
        self._open.pop()
        if tag == "edge" and len(self.arrows) != self._labelled + 1:
            raise self._unsupported("an edge needs exactly one label")
        if self._open[-1][0] != "attr":
            return
        (owner, ends), name, text = self._open[-2], self._open[-1][1].get("name", ""), "".join(self._text)
        if owner == "graph":
            self.properties.append((name, text.strip()))
        elif owner == "edge" and name == "label":
            line = self.parser.CurrentLineNumber
            self.arrows.append(Arrow(ends.get("from", ""), text, ends.get("to", ""), line))
        elif name != "layout" and owner != "attr":
            raise self._unsupported(f"the attribute `{name}` of a {owner} is not supported")

    def _unsupported(self, message: str) -> Rejected:
        return Rejected(Position(self.path, self.parser.CurrentLineNumber), message, "parser.error")
