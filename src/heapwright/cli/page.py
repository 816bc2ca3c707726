"""`--html`, for every verb that has it."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from heapwright.extras import lack
from heapwright.options import Options
from heapwright.report import html
from heapwright.report.text import acceptances
from heapwright.result import Result


def page(results: list[Result], options: Options, tables: Sequence[html.Table] = ()) -> str:
    """Without Graphviz the page lacks only its drawings, and both it and the terminal say so."""
    if missing := lack("pictures"):
        print(f"heapwright: {missing}", file=sys.stderr)
    return html.render([_with_acceptances(result) for result in results], options, tables)


def _with_acceptances(result: Result) -> Result:
    """Or the page would have a verdict, and nothing to explain it."""
    accepted = acceptances([result])
    return result._replace(notes=(*result.notes, accepted)) if accepted else result
