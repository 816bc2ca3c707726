"""Digests of files as they are now. Equal stamps mean that a front end would read the same text."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from hashlib import sha256

from heapwright.driver.includes import SYSTEM_FOLDERS, Includes

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH")
_CLOCK_TICK = 10_000_000  # nanoseconds by which a file's time may lag behind the clock


def digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()


def is_installed(path: str) -> bool:
    """Whether the file comes with the system, the compiler or this package, and not with the project."""
    return path.startswith((*SYSTEM_FOLDERS, PACKAGE + os.sep)) or "/site-packages/" in path


class Snapshot:
    """Reads each file once, so an instance lasts for one run."""

    def __init__(self) -> None:
        self.includes = Includes()
        self._taken = time.time_ns() - _CLOCK_TICK
        self._contents: dict[str, str] = {}
        self._listings: dict[str, frozenset[str]] = {}
        self._spellings: dict[str, dict[str, list[str]]] = {}
        self._rivals: dict[tuple[str, str], list[str]] = {}
        variables = (os.environ.get(name, "") for name in _SEARCH_VARIABLES)
        self._always = [*SYSTEM_FOLDERS, *(f or "." for v in variables if v for f in v.split(os.pathsep))]

    def version(self) -> str:
        """Of this package's own files, so that a changed checkout counts as a new version."""
        files = (os.path.join(folder, name) for folder, _, names in os.walk(PACKAGE) for name in names)
        return digest(sorted(map(self.content, (f for f in files if not f.endswith((".pyc", ".so"))))))

    def content(self, path: str) -> str:
        if path not in self._contents:
            self._contents[path] = "absent"
            if os.path.isfile(path) and os.access(path, os.R_OK):
                with open(path, "rb") as file:
                    self._contents[path] = sha256(file.read()).hexdigest()
        return self._contents[path]

    def stamp(self, files: Iterable[str], searched: list[str]) -> str:
        """Covers the files, and every other that one of their includes could find first or find newly."""
        contents = {file: self.content(file) for file in files}
        folders = {*searched, *self._always, *map(os.path.dirname, contents)}
        rivals = {rival for folder in folders for file in contents for rival in self._rivals_of(file, folder)}
        return digest(contents, self._always, sorted(rivals))

    def is_settled(self, files: Iterable[str]) -> bool:
        """False if a file was written during the run, which may thus have read other text than we did."""
        try:
            return all(os.stat(file).st_ctime_ns < self._taken for file in files)
        except OSError:
            return False

    def _rivals_of(self, file: str, folder: str) -> list[str]:
        """What exists in the folder under a name that the file has, or that it includes."""
        found = self._rivals.get((file, folder))
        if found is None:
            spellings = self._spellings_of(file)
            starts = self._listing(folder) & spellings.keys()
            paths = (os.path.join(folder, name) for start in starts for name in spellings[start])
            found = self._rivals[file, folder] = list(filter(os.path.isfile, paths))
        return found

    def _spellings_of(self, file: str) -> dict[str, list[str]]:
        """By their first component. The endings of its own path cover an include that a macro spells."""
        if file not in self._spellings:
            parts = file.split(os.sep)
            endings = [os.sep.join(parts[start:]) for start in range(len(parts))]
            by_start = self._spellings[file] = {}
            for spelling in (*endings, *(spelling for _, spelling in self.includes.mentions(file))):
                by_start.setdefault(spelling.split(os.sep)[0], []).append(spelling)
        return self._spellings[file]

    def _listing(self, folder: str) -> frozenset[str]:
        if folder not in self._listings:
            try:
                self._listings[folder] = frozenset((*os.listdir(folder or "."), "", ".", ".."))
            except OSError:
                self._listings[folder] = frozenset()
        return self._listings[folder]
