"""A grammar as the files of a `.gps` folder, in the form that Groove 5.8 reads."""

from __future__ import annotations

import os
from html import escape

from heapwright.forms.grammars import SKIP, Drawing, Grammar, Term


def files(grammar: Grammar, folder: str) -> tuple[tuple[str, str], ...]:
    """Each path with its text. The control program's calls have no arguments."""
    settings = {"grammarVersion": "3.7", "grooveVersion": "5.8.1", "startGraph": "start"}
    settings |= {"controlProgram": "control", **grammar.settings}
    procedures = [
        f"{'recipe' if procedure.is_recipe else 'function'} {name}() {_block(procedure.body, '')}\n\n"
        for name, procedure in grammar.procedures.items()
    ]
    texts = {
        "system.properties": "".join(f"{key}={value}\n" for key, value in settings.items()),
        "start.gst": gxl(grammar.start, "start", "graph"),
        "control.gcp": "".join(procedures) + _statement(grammar.main, "") + "\n",
    }
    texts |= {
        f"{name.replace('.', os.sep)}.gpr": gxl(rule, name, "rule") for name, rule in grammar.rules.items()
    }
    return tuple((os.path.join(folder, name), text) for name, text in texts.items())


def gxl(drawing: Drawing, name: str, role: str) -> str:
    ids = {node: f"n{number}" for number, node in enumerate(drawing.nodes)}
    lines = [_attribute(*each) for each in (("$version", "curly"), *drawing.properties)]
    lines += [f'<node id="{id}"/>' for id in ids.values()]
    lines += [
        f'<edge from="{ids[arrow.source]}" to="{ids[arrow.target]}">{_attribute("label", arrow.label)}</edge>'
        for arrow in drawing.arrows
    ]
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<gxl xmlns="http://www.gupro.de/GXL/gxl-1.0.dtd">\n'
        f'  <graph id="{escape(name)}" role="{role}" edgeids="false" edgemode="directed">\n'
        + "".join(f"    {line}\n" for line in lines)
        + "  </graph>\n</gxl>\n"
    )


def _attribute(name: str, text: str) -> str:
    printable = "".join(character if character.isprintable() else "?" for character in text)
    return f'<attr name="{name}"><string>{escape(printable, quote=False)}</string></attr>'


def _block(term: Term, indent: str) -> str:
    inner = indent + "  "
    return "{\n" + "".join(f"{inner}{_statement(part, inner)}\n" for part in _flat(term)) + indent + "}"


def _flat(term: Term) -> list[Term]:
    return [each for part in term.parts for each in _flat(part)] if term.kind == "sequence" else [term]


def _is_expression(term: Term) -> bool:
    return term.kind == "call" or (term.kind == "choice" and all(map(_is_expression, term.parts)))


def _expression(term: Term) -> str:
    return term.name or " | ".join(map(_expression, term.parts))


def _statement(term: Term, indent: str) -> str:
    kind, parts = term.kind, term.parts
    if _is_expression(term):
        return f"{_expression(term)};"
    if kind == "sequence":
        return _block(term, indent)
    blocks = [_block(part, indent) for part in parts]
    if kind == "choice":
        return "choice " + " or ".join(blocks)
    if kind == "star":
        return f"({_expression(parts[0])})*;"
    if kind == "while" and parts[1] == SKIP:
        return f"alap {blocks[0]}"
    head = f"try {blocks[0]}" if parts[1] == SKIP else f"{kind} ({_expression(parts[0])}) {blocks[1]}"
    return head + (f" else {blocks[2]}" if kind == "if" and parts[2] != SKIP else "")
