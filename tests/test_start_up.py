"""A small C program is settled in less time than Python takes to import a few large modules."""

import json
import pickle
import subprocess
import sys

from heapwright import Finding, Options, Part, Position, Result, Stats
from heapwright.report import json_lines

PROBE = """
import sys, typing
compiled = []
typing.ForwardRef.__init__ = lambda self, text, *_, **__: compiled.append(text)
import heapwright.cli.check, heapwright.report.json_lines
print(*compiled, *sys.modules)
"""


def test_the_command_line_imports_no_slow_module_and_compiles_no_annotation():
    words = subprocess.run([sys.executable, "-c", PROBE], capture_output=True, text=True, check=True).stdout
    assert words.startswith("sys ")
    assert not {"json", "pickle", "dataclasses", "inspect", "shutil", "ctypes"} & set(words.split())


def test_a_record_is_a_named_tuple():
    position = Position("a.c", 3)
    assert pickle.loads(pickle.dumps(position)) == position._replace(line=3) == ("a.c", 3, *position[2:])
    assert str(position._replace(column=7)) == "a.c:3:7"
    assert Options._field_defaults["engine"] == "auto"


def test_a_line_of_json_is_what_the_standard_library_writes():
    place = Position('é\\\\"\udcff.c', 1, 2)
    finding, part = Finding("leak", place, "a\n\U0001f600\x00"), Part("f", "proved", place, checks=0)
    result = Result(place.file, "refuted", (finding,), stats=Stats(seconds=1e-05), functions=(part,))
    assert json_lines.render(result, True) == json.dumps(json_lines.as_data(result) | {"cached": True})
