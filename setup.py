"""Compiles the hot modules with mypyc. Without a C compiler the package installs as plain Python.

A module opts in with a line `# compiled: GROUP`. Each group becomes one shared library, so that a
run loads only the code of its own language. `HEAPWRIGHT_COMPILE=a,b` builds just those groups, and
an empty value builds none.
"""

import os
import re
import shutil
import sysconfig
from pathlib import Path

from setuptools import Extension, setup

MARKER = re.compile(r"^# compiled: (\w+)$", re.MULTILINE)


def groups() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in sorted(Path("src").rglob("*.py")):
        if marker := MARKER.search(path.read_text(encoding="utf-8")):
            found.setdefault(marker[1], []).append(str(path))
    wanted = os.environ.get("HEAPWRIGHT_COMPILE", ",".join(found)).split(",")
    return {name: paths for name, paths in found.items() if name in wanted}


def can_compile() -> bool:
    compiler = (os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc").split()[0]
    return shutil.which(compiler) is not None and Path(sysconfig.get_path("include"), "Python.h").exists()


def extensions() -> list[Extension]:
    chosen = groups()
    if not chosen or not can_compile():
        return []
    from mypyc.build import mypycify

    # Run-time dependencies are absent while building, and no compiled module needs their types.
    flags = ["--config-file=", "--ignore-missing-imports", "--follow-imports=silent"]
    paths = [path for members in chosen.values() for path in members]
    libraries = [(members, f"heapwright._{name}") for name, members in chosen.items()]
    return mypycify([*flags, *paths], separate=libraries, opt_level="2", debug_level="0")


setup(ext_modules=extensions(), options={"build_ext": {"parallel": os.cpu_count()}})
