"""Small programs of one or more files, checked by heapwright and run natively."""

import shutil
import subprocess

import pytest

from heapwright import Options
from heapwright.budget import Budget
from heapwright.frontends.c.reader import read
from heapwright.pipelines.c import check
from heapwright.result import GaveUp, Result

#: Few declarations parse faster than the system's headers.
PRELUDE = (
    "void *malloc(__SIZE_TYPE__); void free(void *); void abort(void); void exit(int); "
    "void __assert_fail(const char *, const char *, unsigned, const char *);\n"
    '#define assert(c) ((c) ? (void)0 : __assert_fail(#c, "", 0, ""))\n'
)


class Build:
    """A line `---` parts the files, and a first line `flags: ...` gives flags. The first file has `main`."""

    def __init__(self, folder, text):
        first, _, rest = text.strip().partition("\n")
        self.flags = tuple(first.split()[1:]) if first.startswith("flags:") else ()
        self.folder, self.paths = folder, []
        for number, part in enumerate((rest if self.flags else text).split("---")):
            (folder / f"f{number}.c").write_text(PRELUDE + part + "\n")
            self.paths.append(str(folder / f"f{number}.c"))

    def options(self, **more):
        return Options(flags=self.flags, link=tuple(self.paths), jobs=1, **more)

    def program(self):
        return read(self.paths[0], self.options())

    def result(self, **more):
        try:
            return check(self.paths[0], self.options(**more), Budget(120))
        except GaveUp as stop:
            return Result(self.paths[0], "unknown", reason=str(stop))

    def runs_clean(self, compiler):
        if not shutil.which(compiler):
            pytest.skip(f"needs {compiler}")
        subprocess.run([compiler, "-w", "-std=gnu2x", *self.flags, *self.paths], cwd=self.folder, check=True)
        return subprocess.run(["./a.out"], cwd=self.folder, capture_output=True).returncode == 0


@pytest.fixture
def build(tmp_path):
    return lambda text: Build(tmp_path, text)
