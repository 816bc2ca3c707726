"""Times a project of 200 files, first with an empty cache and then unchanged."""

import resource
import subprocess
import tempfile
from pathlib import Path

SOURCE = (Path(__file__).parent.parent / "examples" / "c" / "queue.c").read_text()


def seconds(folder: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = ["heapwright", "check", "project", "--cache-dir", "cache"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


with tempfile.TemporaryDirectory() as folder:
    Path(folder, "project").mkdir()
    for number in range(200):
        Path(folder, "project", f"{number}.c").write_text(f"{SOURCE}int number = {number};\n")
    first, second = seconds(folder), seconds(folder)
print(f"{second:.2f} s after a first run of {first:.2f} s, which is {second / first:.3f} of it")
