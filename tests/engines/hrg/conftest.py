from pathlib import Path

import pytest

from heapwright.budget import Budget
from heapwright.engines.hrg.prover import Prover
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.pipelines.functions import only_task


@pytest.fixture
def examples():
    return Path(__file__).parents[3] / "examples"


@pytest.fixture
def programs():
    return Path(__file__).parent / "programs"


@pytest.fixture
def prover_of():
    """The engine alone, without the search that the driver runs first."""

    def make(path, function="", **settings):
        options = Options(engine="hrg", function=function, **settings)
        return Prover(only_task(read(str(path), options), options))

    return make


@pytest.fixture
def prove(prover_of):
    return lambda *arguments, **settings: prover_of(*arguments, **settings).run(Budget(600))
