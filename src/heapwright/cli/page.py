"""`--html`, for every verb that has it."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from heapwright.extras import lack
from heapwright.options import Options
from heapwright.report import html
from heapwright.result import Result


def page(results: list[Result], options: Options, tables: Sequence[html.Table] = ()) -> str:
    """Without Graphviz the page lacks only its drawings, and both it and the terminal say so."""
    if missing := lack("pictures"):
        print(f"heapwright: {missing}", file=sys.stderr)
    return html.render(results, options, tables)
