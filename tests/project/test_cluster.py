"""On a real local cluster, whose workers are processes of their own."""

import json
import os
import shutil
import signal

import pytest

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as connected:
        yield connected


def test_results_are_those_of_a_local_run(shell, client):
    shell.write("p/a.c", '#include "../lib/get.h"\n#include <n.h>\nint main(void) { return *get() + N; }\n')
    shell.write("lib/get.h", "int *get(void);\n")
    shell.write("include/n.h", "#define N 1\n")
    shell.write("lib/get.c", '#include "get.h"\nint *get(void) { return 0; }\n')
    shell.write(
        "probe.c", '#if __has_include("lib/probed.h")\n#include "twice.c"\n#else\nint main() {}\n#endif'
    )
    shell.write("lib/probed.h", "")
    shell.write("clock.c", "int main(void) { return __TIME__[0]; }")
    models = [
        shell.examples / name for name in ("gps/philosophers.gps", "tvp/reverse.tvp", "viper/account.vpr")
    ]
    arguments = [
        "p/a.c",
        shell.folder / "lib/get.c",
        *("probe.c", "clock.c", "broken.c"),
        "absent.c",
        *models,
        "-I",
        shell.folder / "include",
    ]
    here, there = shell.results(*arguments), shell.results(*arguments, "--cluster", client.scheduler.address)
    for result in (*here.values(), *there.values()):
        del result["stats"]["seconds"]
    assert there == here and here["p/a.c"]["verdict"] == here["probe.c"]["verdict"] == "refuted"


def test_no_result_is_lost_with_a_worker_or_with_the_disk(shell, client):
    for number in range(6):
        shell.write(f"p/{number}.c", '#include "../twice.c"\n')
    shell.write("p/0.c", '#include "../endless.c"\n')
    pids = client.run(os.getpid).values()
    arguments = ("--format", "json", "--engine", "bounded", "--timeout", "3", "--no-cache")
    process = shell.start("check", "p", *arguments, "--cluster", client.scheduler.address)
    first = process.stdout.readline()
    shutil.rmtree(shell.folder / "p")
    (shell.folder / "twice.c").unlink()
    for busy in shell.wait_for(lambda: [pid for pid in pids if shell.children(pid)]):
        os.kill(busy, signal.SIGKILL)
    results = [json.loads(line) for line in (first, *process.stdout)]
    verdicts = sorted((result["file"], result["verdict"]) for result in results)
    assert verdicts == [("p/0.c", "unknown"), *((f"p/{number}.c", "refuted") for number in range(1, 6))]
    assert process.wait() == 1
