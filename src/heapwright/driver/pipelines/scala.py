"""Scala: encoded in Viper, and verified by a deductive engine."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.driver.encoded import check_encoded
from heapwright.frontends.scala import encode
from heapwright.options import Options
from heapwright.result import Result


def check(path: str, options: Options, budget: Budget) -> Result:
    return check_encoded(path, encode, options, budget)
