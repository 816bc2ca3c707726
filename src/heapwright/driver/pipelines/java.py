"""Java."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.driver.heap import check_program, explore_program
from heapwright.frontends.java.reader import read
from heapwright.options import Options
from heapwright.result import Result


def check(path: str, options: Options, budget: Budget) -> Result:
    return check_program(read(path, options), options, budget)


def explore(path: str, options: Options, budget: Budget) -> Result:
    return explore_program(read(path, options), options, budget)
