"""The orders of evaluation that C allows."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from heapwright.frontends.builder import Builder
from heapwright.result import Position

T = TypeVar("T")


class Ordering(Builder):
    def unsequenced(self, operands: list[Callable[[], T]], position: Position) -> list[T]:
        """Lowers each operand once, where C lets a compiler evaluate them in any order.

        They are listed in GCC's order, and so are their results.
        """
        return [operand() for operand in operands]
