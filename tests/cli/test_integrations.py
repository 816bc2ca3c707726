"""The GitHub Action's script, the pre-commit hooks, SV-COMP witnesses and BenchExec."""

import json
import shlex
import subprocess
from hashlib import sha256
from xml.etree import ElementTree

import pytest
import yaml

PROPERTIES = {
    "safety": "".join(f"CHECK( init(main()), LTL(G valid-{p}) )\n" for p in ("free", "deref", "memtrack")),
    "cleanup": "CHECK( init(main()), LTL(G valid-memcleanup) )\n",
    "reach": "CHECK( init(main()), LTL(G ! call(reach_error())) )\n",
}
GUARDED = """extern int __VERIFIER_nondet_int(void);
void reach_error(void);
int main(void) {
    int x = __VERIFIER_nondet_int();
    if (__VERIFIER_nondet_int() && x == -42)
        reach_error();
}
"""


def run_action(shell, **given):
    action = yaml.safe_load((shell.examples.parent / "action.yml").read_text())
    step = next(step for step in action["runs"]["steps"] if step.get("id") == "check")
    shell.write(
        "temp/heapwright/bin/heapwright", f'#!/bin/sh\nexec {shlex.join(shell.command)} "$@"\n'
    ).chmod(0o755)
    inputs = {name: each["default"] for name, each in action["inputs"].items()} | given
    env = {name: inputs[value.split()[1].removeprefix("inputs.")] for name, value in step["env"].items()}
    env |= shell.environment | {"RUNNER_TEMP": "temp", "GITHUB_OUTPUT": "outputs"}
    return subprocess.run(["bash", "-e", "-c", step["run"]], cwd=shell.folder, env=env).returncode


def test_the_action_checks_and_writes_sarif(shell):
    shell.write("a b/$(touch x).c", (shell.folder / "twice.c").read_text())
    assert run_action(shell, paths="a b/$(touch x).c\nopen.c\n", arguments="--jobs 1") == 1
    log = json.loads((shell.folder / "heapwright.sarif").read_text())
    rules = [result["ruleId"] for result in log["runs"][0]["results"]]
    assert rules == ["invalid-free", "unknown", "unknown"]
    assert (shell.folder / "outputs").read_text() == "exit-code=1\n" and not (shell.folder / "x").exists()


def test_the_hooks_stop_a_fault_and_pass_an_unknown(shell):
    project, files = yaml.safe_load((shell.examples.parent / ".pre-commit-hooks.yaml").read_text())
    shell.write("heapwright.toml", 'exclude = ["broken.c", "endless.c"]')
    assert shell.run(*project["entry"].split()[1:], *project["args"]).returncode == 1
    assert shell.run(*files["entry"].split()[1:], "open.c", "safe.c").returncode == 0


def test_the_action_and_the_hooks_pass_what_the_baseline_has(shell):
    shell.run("check", "twice.c", "--sarif", "a b.sarif")
    shell.write("again.c", (shell.folder / "twice.c").read_text())
    assert run_action(shell, paths="twice.c", baseline="a b.sarif") == 0
    assert run_action(shell, paths="twice.c\nagain.c", baseline="a b.sarif") == 1
    shell.write("heapwright.toml", 'baseline = "a b.sarif"')
    assert run_action(shell, paths="twice.c") == 0
    for hook in yaml.safe_load((shell.examples.parent / ".pre-commit-hooks.yaml").read_text()):
        codes = [shell.run(*hook["entry"].split()[1:], file).returncode for file in ("twice.c", "again.c")]
        assert codes == [0, 1]


def witness(shell, name):
    shell.write("guarded.c", GUARDED)
    shell.write("reach.prp", PROPERTIES["reach"])
    shell.run("check", "guarded.c", "--property", "reach.prp", "--data-model", "ILP32", "--witness", name)
    return (shell.folder / name).read_text()


def test_graphml_witness_fixes_the_inputs(shell):
    root = ElementTree.fromstring(witness(shell, "w.graphml"))

    def facts(path):
        return [{d.get("key"): d.text for d in holder.findall("{*}data")} for holder in root.findall(path)]

    [about] = facts("{*}graph")
    assert about["programhash"] == sha256(GUARDED.encode()).hexdigest()
    assert (about["architecture"], about["specification"]) == ("32bit", PROPERTIES["reach"].strip())
    edges = [(edge["startline"], edge.get("assumption")) for edge in facts(".//{*}edge")]
    assert edges == [("4", "\\result == -42;"), ("5", "\\result == 1;"), ("6", None)]
    assert facts(".//{*}node") == [{"entry": "true"}, {}, {}, {"violation": "true"}]
    assert {d.get("key") for d in root.findall(".//{*}data")} == {
        key.get("id") for key in root.findall("{*}key")
    }


def test_a_run_that_never_ends_is_a_lasso(shell):
    loop = (
        "int main(void) {\n  if (__VERIFIER_nondet_int() == 3)\n    while (__VERIFIER_nondet_int() == 7);\n}"
    )
    shell.write("loop.c", f"int __VERIFIER_nondet_int(void);\n{loop}")
    shell.run("check", "loop.c", "--check-termination", "--witness", "w.graphml")
    root = ElementTree.parse(shell.folder / "w.graphml")
    [head] = [node.get("id") for node in root.findall(".//{*}node/{*}data[@key='cyclehead']/..")]
    edges = root.findall(".//{*}edge")
    start = [edge.get("source") for edge in edges].index(head)
    values = [edge.findtext("{*}data[@key='assumption']") for edge in edges]
    assert values[0] == "\\result == 3;" and set(values[start:]) == {"\\result == 7;", None}
    assert edges[-1].get("target") == head and not root.findall(".//{*}data[@key='violation']")


def test_yaml_witness_points_at_the_returns(shell):
    [entry] = yaml.safe_load(witness(shell, "w.yml"))
    points = [segment["segment"][0]["waypoint"] for segment in entry["content"]]
    assert [point["type"] for point in points] == ["function_return", "function_return", "target"]
    assert points[0]["constraint"]["value"] == "\\result == -42"
    assert points[0]["location"] == {"file_name": "guarded.c", "line": 4, "column": 35}


@pytest.mark.parametrize(
    ("file", "property", "expected"),
    [
        ("safe.c", "safety", "true"),
        ("twice.c", "safety", "false(valid-free)"),
        ("leak.c", "safety", "false(valid-memtrack)"),
        ("leak.c", "cleanup", "false(valid-memcleanup)"),
        ("guarded.c", "reach", "false(unreach-call)"),
        ("open.c", "reach", "unknown"),
        ("broken.c", "reach", "ERROR"),
    ],
)
def test_benchexec_reads_the_verdict(shell, file, property, expected):
    pytest.importorskip("benchexec")
    from heapwright.tool_info import Tool

    shell.write("guarded.c", GUARDED)
    shell.write("leak.c", "#include <stdlib.h>\nint main(void) { malloc(1); }\n")
    tool, path = Tool(), str(shell.write("p.prp", PROPERTIES[property]))
    task = Tool.Task.with_files([file], property_file=path, options={"language": "C", "data_model": "ILP32"})
    command = tool.cmdline("heapwright", [], task, Tool.ResourceLimits(cputime=100, memory=2 << 30))
    output = Tool.RunOutput(shell.run(*command[1:]).stdout.splitlines(keepends=True))
    assert tool.determine_result(Tool.Run(command, None, output, None)) == expected
    assert (shell.folder / "witness.graphml").exists() == expected.startswith("false")
