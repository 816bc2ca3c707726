"""The registry says what the files of models define."""

import os
import re
from pathlib import Path

import pytest

from heapwright.frontends.c import clang, models, registry, registry_streams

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


def test_each_function_in_the_tables_of_the_manual_has_a_model():
    page = (Path(__file__).parents[3] / "docs/c-library.md").read_text()
    table = page[page.index("## What is modelled") : page.index("### Floating point")]
    known = models.files().keys() | registry.ALIASES.keys() | registry_streams.ALIASES.keys()
    names = {name for name in re.findall(r"`([a-z]\w+)`", table) if f"&{name}" not in known}
    assert names - known == {"alloca", "assert", "errno"}  # The front end lowers these itself.
