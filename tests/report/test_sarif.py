import json
import os

import pytest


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


@pytest.mark.skipif(
    "SARIF_SCHEMA" not in os.environ, reason="SARIF_SCHEMA names OASIS's sarif-schema-2.1.0.json"
)
def test_the_log_meets_the_schema(shell):
    import jsonschema

    with open(os.environ["SARIF_SCHEMA"]) as file:
        schema = json.load(file)
    log = log_of(
        shell, "twice.c", "open.c", "broken.c", "absent.c", shell.examples / "viper", shell.examples / "mona"
    )
    jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())
