"""Compiles the hot modules with mypyc. Without a C compiler the package installs as plain Python.

A module opts in with a line `# compiled: GROUP`. All become one shared library, since mypyc then knows every
subclass, which makes tests of types and calls of methods cheap. `HEAPWRIGHT_COMPILE=a,b` builds just those
groups, and an empty value builds none.
"""

import os
import re
import shutil
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

MARKER = re.compile(r"^# compiled: (\w+)$", re.MULTILINE)


def modules() -> list[str]:
    markers = {path: MARKER.search(path.read_text(encoding="utf-8")) for path in Path("src").rglob("*.py")}
    wanted = os.environ.get("HEAPWRIGHT_COMPILE")
    return sorted(
        str(path)
        for path, marker in markers.items()
        if marker and (wanted is None or marker[1] in wanted.split(","))
    )


def can_compile() -> bool:
    compiler = (os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc").split()[0]
    return shutil.which(compiler) is not None and Path(sysconfig.get_path("include"), "Python.h").exists()


def extensions() -> list[Extension]:
    paths = modules()
    if not paths or not can_compile():
        return []
    from mypyc.build import mypycify

    # Run-time dependencies are absent while building, and no compiled module needs their types.
    flags = ["--config-file=", "--ignore-missing-imports", "--follow-imports=silent"]
    found = mypycify(
        [*flags, *paths], multi_file=True, group_name="heapwright._all", opt_level="2", debug_level="0"
    )
    library = found[0]
    library.include_dirs.append(os.path.join("build", "heapwright"))
    library.extra_compile_args = [*library.extra_compile_args, "-fvisibility=hidden"]
    return found


class BuildOnAllCores(build_ext):
    """setuptools compiles the files of one library in turn."""

    def build_extensions(self) -> None:
        compile_files = self.compiler.compile

        def compile_each(sources: list[str], **settings: object) -> list[str]:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                return [
                    made
                    for each in pool.map(lambda file: compile_files([file], **settings), sources)
                    for made in each
                ]

        self.compiler.compile = compile_each
        super().build_extensions()


setup(
    ext_modules=extensions(),
    cmdclass={"build_ext": BuildOnAllCores},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
