"""A plain number that remembers the input from which it was computed. mypyc cannot compile such a class."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from heapwright.engines.bounded.unknowns import Table, Unknown


class Traced(int):
    unknown: Unknown
    table: Table  #: what this number would be, for each other value of the unknown
