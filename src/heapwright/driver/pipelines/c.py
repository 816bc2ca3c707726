"""C."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.driver.heap import check_program, explore_program
from heapwright.forms.program import Program
from heapwright.forms.commands import Unmodelled
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.processes import stack_blamed_on
from heapwright.result import GaveUp, Result


def check(path: str, options: Options, budget: Budget) -> Result:
    return check_program(_read(path, options), options, budget)


def explore(path: str, options: Options, budget: Budget) -> Result:
    return explore_program(_read(path, options), options, budget)


def _read(path: str, options: Options) -> Program:
    with stack_blamed_on(path):
        return read(path, options)
