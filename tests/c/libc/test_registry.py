"""The registry says what the files of models define."""

import os

import pytest

from heapwright.frontends.c import clang, models

EXTERNAL = 4
FILES = sorted(name for name in os.listdir(models.FOLDER) if name.endswith(".c"))


@pytest.mark.parametrize("file", FILES)
def test_a_file_defines_the_names_that_are_listed_for_it(file):
    unit = models.Models(8, "").unit(file)
    functions = {name.removeprefix("model_") for name in unit.functions if name.startswith("model_")}
    variables = {f"&{name}" for name, cursor in unit.variables.items() if clang.linkage(cursor) == EXTERNAL}
    assert functions | variables == {name for name, home in models.files().items() if home == file}


def test_each_listed_file_exists():
    assert set(models.files().values()) == set(FILES)
