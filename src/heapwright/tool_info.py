"""BenchExec's tool-info module. A benchmark definition names it as `tool="heapwright.tool_info"`."""

from __future__ import annotations

import json
from typing import Any

from benchexec import result
from benchexec.tools.template import BaseTool2

_VIOLATIONS = {
    "invalid-deref": result.RESULT_FALSE_DEREF,
    "invalid-free": result.RESULT_FALSE_FREE,
    "leak": result.RESULT_FALSE_MEMTRACK,
    "assertion": result.RESULT_FALSE_REACH,
    "arithmetic": result.RESULT_FALSE_OVERFLOW,
    "nontermination": result.RESULT_FALSE_TERMINATION,
}
_WITHOUT_LIMIT = 900  # seconds, as in SV-COMP


class Tool(BaseTool2):  # type: ignore[misc]
    """heapwright, a verifier for pointer programs. It writes `witness.graphml` for a violation."""

    def name(self) -> str:
        return "heapwright"

    def executable(self, tool_locator: Any) -> str:
        return str(tool_locator.find_executable("heapwright"))

    def version(self, executable: str) -> str:
        return str(self._version_from_tool(executable, line_prefix="heapwright"))

    def cmdline(self, executable: str, options: list[str], task: Any, rlimits: Any) -> list[str]:
        """The definition's own options come last, so they override these."""
        command = [executable, "check", *task.input_files, "--format", "json", "--no-config", "--jobs", "1"]
        command += ["--timeout", str(rlimits.cputime or rlimits.walltime or _WITHOUT_LIMIT)]
        command += ["--witness", "witness.graphml"]
        if rlimits.memory:
            command += ["--memory", f"{rlimits.memory >> 20}M"]
        if task.property_file:
            command += ["--property", task.property_file]
        if isinstance(task.options, dict) and task.options.get("data_model"):
            command += ["--data-model", task.options["data_model"]]
        return command + options

    def determine_result(self, run: Any) -> str:
        answer = _answer(run.output)
        if not answer or answer["verdict"] == "rejected" or answer.get("internal_error"):
            return str(result.RESULT_ERROR)
        if answer["verdict"] != "refuted":
            return str(result.RESULT_TRUE_PROP if answer["verdict"] == "proved" else result.RESULT_UNKNOWN)
        id = (answer["findings"] or [each["finding"] for each in answer["ignored"]])[0]["id"]
        if id == "leak" and _is_about_cleanup(run.cmdline):
            return str(result.RESULT_FALSE_MEMCLEANUP)
        return str(_VIOLATIONS.get(id, result.RESULT_FALSE_PROP))

    def get_value_from_output(self, output: Any, identifier: str) -> str | None:
        """A column of the result table: `engine`, `states`, `transitions` or `seconds`."""
        value = _answer(output).get("stats", {}).get(identifier)
        return None if value is None else str(value)


def _answer(output: Any) -> dict[str, Any]:
    """On the first input, which is the task's program; any others are linked with it."""
    for line in output:
        if line.startswith('{"file"') and line.rstrip().endswith("}"):
            return dict(json.loads(line))
    return {}


def _is_about_cleanup(command: list[str]) -> bool:
    if "--property" not in command:
        return False
    with open(command[command.index("--property") + 1], encoding="utf-8") as file:
        return "valid-memcleanup" in file.read()
