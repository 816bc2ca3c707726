"""The command line, run as a user runs it, in a folder of the test's own."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

TESTS = Path(__file__).parent


def heed_signals():
    """A run in the background or under nohup has these signals ignored, which a child would inherit."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


class Shell:
    """The folder starts with the small inputs of `cli/inputs`."""

    command = (sys.executable, "-m", "heapwright")
    examples = TESTS.parent / "examples"

    def __init__(self, folder):
        self.folder = folder
        self.started = []
        self.environment = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "FORCE_COLOR")}
        shutil.copytree(TESTS / "cli" / "inputs", folder, dirs_exist_ok=True)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def start(self, *arguments, env=None, **more):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | more
        streams.setdefault("preexec_fn", heed_signals)
        command = [*self.command, *map(str, arguments)]
        self.started.append(
            subprocess.Popen(command, cwd=self.folder, env=self.environment | (env or {}), **streams)
        )
        return self.started[-1]

    def run(self, *arguments, **more):
        process = self.start(*arguments, **more)
        out, err = process.communicate(timeout=300)
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def serve(self, *names):
        """A language server in which these files have been opened."""
        server = self.start("lsp", stdin=subprocess.PIPE)
        messages = [{"id": 1, "method": "initialize", "params": {"capabilities": {}}}]
        for name in names:
            document = {"uri": (self.folder / name).as_uri(), "languageId": "", "version": 1, "text": ""}
            messages.append({"method": "textDocument/didOpen", "params": {"textDocument": document}})
        for body in (json.dumps({"jsonrpc": "2.0"} | message) for message in messages):
            server.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}")
        server.stdin.flush()
        return server

    def results(self, *arguments, **more):
        """The JSON of each input, by its path."""
        lines = self.run("check", "--format", "json", *arguments, **more).stdout.splitlines()
        return {result["file"]: result for result in map(json.loads, lines)}

    def verdicts(self, *arguments, **more):
        return {file: result["verdict"] for file, result in self.results(*arguments, **more).items()}

    @staticmethod
    def wait_for(condition):
        """The limit only keeps a broken test from hanging."""
        deadline = time.monotonic() + 120
        while not (value := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return value

    @staticmethod
    def children(pid):
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return [int(child) for path in lists for child in path.read_text().split()]

    @staticmethod
    def is_running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
        except OSError:
            return False


@pytest.fixture
def shell(tmp_path):
    made = Shell(tmp_path)
    yield made
    for process in made.started:
        process.kill()
        process.wait()


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
