import json
import os

import pytest

import heapwright
from heapwright import Finding, Position, Result, Step


def log_of(shell, *paths):
    return json.loads(shell.run("check", *paths, "--format", "sarif").stdout)


def test_each_verdict_has_its_level_and_a_fault_its_flow(shell):
    [run] = log_of(shell, "safe.c", "twice.c", "open.c", "broken.c")["runs"]
    rules = run["tool"]["driver"]["rules"]
    levels = [(rules[result["ruleIndex"]]["id"], result["level"]) for result in run["results"]]
    assert levels == [
        ("syntax", "error"),
        ("unknown", "note"),
        ("unknown", "note"),
        ("invalid-free", "error"),
    ]
    fault = run["results"][-1]
    assert fault["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "twice.c", "uriBaseId": "SRCROOT"},
        "region": {"startLine": 6, "startColumn": 5, "endColumn": 15},
    }
    steps = fault["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [step["location"]["physicalLocation"]["region"]["startLine"] for step in steps] == [4, 5, 6]
    assert [a["properties"]["verdict"] for a in run["artifacts"]] == [
        "rejected",
        "unknown",
        "proved",
        "refuted",
    ]


def test_fingerprints_survive_edits_elsewhere_and_tell_twins_apart(shell):
    def fingerprints(text):
        shell.write("a b.vpr", text)
        return [
            r["partialFingerprints"]["heapwright/v1"] for r in log_of(shell, "a b.vpr")["runs"][0]["results"]
        ]

    text = "method m(x: Int) {\n  assert x > 0\n}\nmethod n(x: Int) {\n  assert x > 0\n}\n"
    before = fingerprints(text)
    assert len(set(before)) == 2
    assert fingerprints("// A comment.\n\n" + text.replace("  ", "\t")) == before


def test_an_open_check_of_a_library_is_at_its_own_line_and_each_rule_has_help(shell):
    shell.write("a.c", "void elsewhere(void);\nvoid f(void) {\n    elsewhere();\n}\n")
    shell.write("b.vpr", "method m() { assert false }")
    [run] = log_of(shell, "a.c", "b.vpr")["runs"]
    places = [each["locations"][0]["physicalLocation"]["region"]["startLine"] for each in run["results"]]
    assert places == [2, 3, 1] and "`elsewhere` has no body" in run["results"][1]["message"]["text"]
    rules = run["tool"]["driver"]["rules"]
    assert rules[0]["shortDescription"]["text"] == "Assert failed: assertion false"
    assert (
        "--allow-unknown" in rules[1]["help"]["text"] and rules[1]["defaultConfiguration"]["level"] == "note"
    )


@pytest.mark.parametrize(
    "hidden",
    [Position(""), Position("<client>", 3), Position("twice.c", 99), Position(heapwright.__file__, 1)],
)
def test_no_location_is_in_code_that_the_user_has_no_file_of(shell, monkeypatch, hidden):
    monkeypatch.chdir(shell.folder)
    trace = (Step(hidden, "first"), Step(Position("twice.c", 4), "second"), Step(hidden, "third"))
    log = heapwright.to_sarif([Result("twice.c", "refuted", (Finding("leak", hidden, "lost", trace),))])
    [entry] = json.loads(log)["runs"][0]["results"]
    steps = [step["location"] for step in entry["codeFlows"][0]["threadFlows"][0]["locations"]]
    places = [location["physicalLocation"] for location in (*entry["locations"], *steps)]
    assert [(at["artifactLocation"]["uri"], at["region"]["startLine"]) for at in places] == [
        ("twice.c", 4)
    ] * 5


@pytest.mark.skipif(
    "SARIF_SCHEMA" not in os.environ, reason="SARIF_SCHEMA names OASIS's sarif-schema-2.1.0.json"
)
def test_the_log_meets_the_schema(shell):
    import jsonschema

    with open(os.environ["SARIF_SCHEMA"]) as file:
        schema = json.load(file)
    shell.run("check", "twice.c", "--sarif", "old.sarif")
    shell.write("a.vpr", "method m() { assert false } // heapwright: ignore[assert.failed] a sketch")
    inputs = ("twice.c", "open.c", "broken.c", "absent.c", "a.vpr", "--baseline", "old.sarif")
    log = log_of(shell, *inputs, shell.examples / "viper", shell.examples / "mona")
    jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())
