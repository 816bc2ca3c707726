"""A grammar as the files of a `.gps` folder, in the form that Groove 5.8 reads."""

from __future__ import annotations

import os
from html import escape

from heapwright.forms.grammars import SKIP, Drawing, Grammar, Procedure, Term, calls_in


def files(grammar: Grammar, folder: str) -> tuple[tuple[str, str], ...]:
    """Each path with its text. Control variables that begin with `k` are integers, and the others nodes."""
    settings = {"grammarVersion": "3.7", "grooveVersion": "5.8.1", "startGraph": "start"}
    settings |= {"controlProgram": "control", **grammar.settings}
    procedures = [_procedure(name, procedure) for name, procedure in grammar.procedures.items()]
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


def _procedure(name: str, procedure: Procedure) -> str:
    inputs = [each.variable for each in procedure.parameters]
    used = {each.variable for term in calls_in(procedure.body) for each in term.arguments or ()}
    declarations = "".join(f"  {_declared(variable)};\n" for variable in sorted(used - {"", *inputs}))
    head = f"{'recipe' if procedure.is_recipe else 'function'} {name}({', '.join(map(_declared, inputs))})"
    return f"{head} {{\n{declarations}{_block(procedure.body, '')[2:]}\n\n"


def _declared(variable: str) -> str:
    return f"{'int' if variable.startswith('k') else 'node'} {variable}"


def _block(term: Term, indent: str) -> str:
    inner = indent + "  "
    return "{\n" + "".join(f"{inner}{_statement(part, inner)}\n" for part in _flat(term)) + indent + "}"


def _flat(term: Term) -> list[Term]:
    return [each for part in term.parts for each in _flat(part)] if term.kind == "sequence" else [term]


def _is_expression(term: Term) -> bool:
    return term.kind == "call" or (term.kind == "choice" and all(map(_is_expression, term.parts)))


def _expression(term: Term) -> str:
    if term.kind == "choice":
        return " | ".join(map(_expression, term.parts))
    given = [
        f"{'out ' * (each.kind == 'out')}{each.variable or each.literal}" for each in term.arguments or ()
    ]
    return f"{term.name}({', '.join(given)})" if given else term.name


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
