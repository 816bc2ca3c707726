"""Small programs that use the library. Each public function of `programs` is checked as a `main`.

Its name ends in the verdict: `ok`, `unknown`, or `bad` for a fault on a line whose comment has the id.
"""

import re
from pathlib import Path

import pytest

from heapwright import Options, check

HERE = Path(__file__).parent / "programs"
VERDICTS = {"ok": "proved", "bad": "refuted", "unknown": "unknown"}
PROGRAMS = [
    pytest.param(path, name, VERDICTS[ending], id=f"{path.stem}-{name}")
    for path in sorted(HERE.glob("*.c"))
    for name, ending in re.findall(r"^int (\w+_(ok|bad|unknown))\(", path.read_text(), re.MULTILINE)
]


def checked(file, name, *flags, **options):
    path = HERE / file
    flags = (f"-D{name}=main", *flags)
    return check(path, Options(timeout=60, flags=flags, assume_externals=path.stem == "externals", **options))


@pytest.mark.parametrize(("path", "name", "verdict"), PROGRAMS)
def test_each_program_gets_its_verdict(path, name, verdict):
    result = checked(path, name)
    assert result.verdict == verdict, result
    if verdict == "refuted":
        finding = result.findings[0]
        assert path.read_text().splitlines()[finding.position.line - 1].endswith(f"// {finding.id}"), finding
    if verdict == "unknown":
        assert "not modelled" in result.reason


@pytest.mark.parametrize(
    ("path", "name", "verdict"), [program for program in PROGRAMS if re.match("inputs.*bad", program.id)]
)
def test_second_faces_hide_no_fault(path, name, verdict):
    assert checked(path, name, engine="sl").verdict != "proved"


def test_an_assertion_is_quoted_as_it_is_written():
    message = checked("misuse.c", "braces_in_an_assertion_bad").findings[0].message
    assert message == 'the assertion `0 && "got {} items"` fails'


def test_the_result_names_each_external_and_no_other():
    assumptions = " ".join(checked("externals.c", "constant_is_kept_ok").assumptions)
    assert set(re.findall(r"`(\w+)` returns any value", assumptions)) == {"look", "note", "keep"}


@pytest.mark.parametrize("name", ["signs_ok", "errno_ok", "date_ok", "exact_reals_ok", "realloc_ok"])
@pytest.mark.parametrize("flags", [("-m32",), ("-funsigned-char",), ("-O2",), ("-nostdlibinc",)], ids=str)
def test_models_do_not_depend_on_the_build(name, flags):
    assert checked("liberties.c", name, *flags).verdict == "proved"
