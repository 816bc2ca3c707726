"""What a job asked of the world outside, and whether the world would still answer the same.

A front end is a function of the answers that it gets: which paths exist, which of them are the same file,
what files and folders hold, and what the environment says. So if every question of an earlier run has its
old answer, a new run would parse the same program. A header that was looked for and not found is such a
question too. `recording` collects the questions; nothing here guesses what a language might read.
"""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from hashlib import file_digest, sha256
from time import time_ns
from typing import Final, NamedTuple

from heapwright.options import Options

#: A question is one of these letters, and then an absolute path or the name of a variable.
STATUS: Final = "s"
LINK: Final = "l"  #: like STATUS, but a symbolic link is not followed
CONTENT: Final = "c"
LISTING: Final = "d"
VARIABLE: Final = "v"

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_LIBRARIES = ("libclang", "z3", "tree_sitter")
#: The times of a file that is older than this tell whether it is written again, on any file system.
_SETTLED_NANOSECONDS = 3 * 10**9


class Answer(NamedTuple):
    kind: str  #: file, folder, link, device, variable, or absent
    detail: object = None  #: a size, a digest, a link's target, a folder's entries, a value, or an errno
    identity: tuple[int, int] | None = None  #: the device and the inode
    changed: int = 0  #: when the content last changed


class Reading(NamedTuple):
    questions: tuple[str, ...]
    stamp: str  #: of the answers; empty if they changed while the job ran
    is_repeatable: bool  #: false if the job also asked what cannot be asked again, such as the time


def digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()


def stamp_of(answers: Iterable[Answer]) -> str:
    """Which paths are one file counts. Times and inodes do not, so a fresh checkout has the same stamp."""
    numbers: dict[object, int] = {}
    return digest([(a.kind, a.detail, numbers.setdefault(a.identity, len(numbers))) for a in answers])


class World(dict[str, Answer]):
    """The answers at one moment: each question is asked once, so an instance lasts for one run."""

    def __missing__(self, question: str) -> Answer:
        answer = self[question] = ask(question)
        return answer

    def agrees_with(self, reading: Reading) -> bool:
        return reading.stamp == stamp_of(map(self.__getitem__, reading.questions))


def ask(question: str) -> Answer:
    asked, name = question[0], question[1:]
    if asked == VARIABLE:
        return Answer("variable", os.environ.get(name))
    try:
        status = os.lstat(name) if asked == LINK else os.stat(name)
        identity = (status.st_dev, status.st_ino)
        if stat.S_ISLNK(status.st_mode):
            return Answer("link", os.readlink(name), identity)
        if stat.S_ISDIR(status.st_mode):
            return Answer("folder", _entries(name) if asked == LISTING else None, identity)
        if not stat.S_ISREG(status.st_mode):
            return Answer("device", None, identity)
        detail = _content(name, status) if asked == CONTENT else status.st_size
        return Answer("file", detail, identity, status.st_ctime_ns)
    except OSError as error:
        return Answer("absent", error.errno)


def _entries(folder: str) -> tuple[tuple[str, bool, bool, bool], ...]:
    with os.scandir(folder) as entries:
        return tuple(sorted((e.name, e.is_file(), e.is_dir(), e.is_symlink()) for e in entries))


_digests: dict[tuple[int, ...], str] = {}


def _content(path: str, status: os.stat_result) -> str:
    version = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if version in _digests:
        return _digests[version]
    # The files of /proc say that they are empty, and change without a trace.
    is_settled = status.st_size and time_ns() - status.st_ctime_ns > _SETTLED_NANOSECONDS
    with open(path, "rb", buffering=0) as file:
        found = file_digest(file, "sha256").hexdigest()
    if is_settled:
        _digests[version] = found
    return found


def depends_on_processor(options: Options) -> bool:
    """With `-march=native` libclang asks the processor itself, which no reading shows."""
    commands = (options.flags, *(flags for _, flags in options.link_flags))
    return any(flag.endswith("=native") for flags in commands for flag in flags)


@cache
def processor() -> str:
    with suppress(OSError), open("/proc/cpuinfo") as lines:
        return next((line for line in lines if line.startswith(("flags", "Features"))), "")
    return os.uname().nodename


def own_version() -> str:
    """Of this package's source, so that a changed checkout counts as a new version, and of its libraries."""
    paths = (os.path.join(folder, name) for folder, _, names in os.walk(PACKAGE) for name in names)
    sources = (path for path in paths if not path.endswith((".pyc", ".so")))
    contents = sorted((path[len(PACKAGE) :], ask(CONTENT + path).detail) for path in sources)
    return digest(contents, _releases(), os.uname().machine)


def _releases() -> list[str]:
    """An installer names a folder after each. To ask `importlib.metadata` takes as long as a small proof."""
    names = (name for folder in sys.path if os.path.isdir(folder) for name in os.listdir(folder))
    return sorted({name for name in names if name.startswith(_LIBRARIES) and name.endswith(".dist-info")})
