"""Finds the compilation database that describes a file."""

from __future__ import annotations

import os

from heapwright.options import Flags
from heapwright.project.paths import shortest
from heapwright.project.settings import Settings

DATABASE = "compile_commands.json"


def databases_in(folder: str) -> list[str]:
    """Where builds leave them."""
    return list(filter(os.path.isfile, (os.path.join(folder, below, DATABASE) for below in ("", "build"))))


class Builds:
    """Reads each database once, and only if a file may need it, so an instance lasts for one run."""

    def __init__(self, paths: list[str], settings: Settings) -> None:
        self._settings = settings
        self._named = [path for path in paths if os.path.basename(path) == DATABASE]
        self._named += filter(None, [settings.compile_commands])
        self._in_paths = [found for path in filter(os.path.isdir, paths) for found in databases_in(path)]
        self._above: dict[str, list[str]] = {}
        self._real_folders: dict[str, str] = {}
        self._files: dict[str, list[str]] = {}
        self._commands: dict[str, dict[str, list[Flags]]] = {}

    def files_of(self, database: str) -> list[str]:
        self._read(database)
        return self._files[database]

    def commands_of(self, file: str) -> list[Flags]:
        """From the first database that has the file: one that is named, or else the nearest."""
        if not file.endswith((".c", ".i")):
            return []
        databases = self._named
        if not self._settings.compile_commands:
            above = self._at_or_above(os.path.dirname(os.path.abspath(file)))
            databases = [*databases, *above, *self._in_paths]
        found = (self._read(database).get(self._identity(file)) for database in databases)
        return next(filter(None, found), [])

    def _at_or_above(self, folder: str) -> list[str]:
        if not self._settings.looks_above:
            return []
        if folder not in self._above:
            parent = os.path.dirname(folder)
            higher = self._at_or_above(parent) if parent != folder else []
            self._above[folder] = [*map(shortest, databases_in(folder)), *higher]
        return self._above[folder]

    def _identity(self, file: str) -> str:
        """A build may have reached the file's folder through a symbolic link."""
        folder, name = os.path.split(file)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        return os.path.join(self._real_folders[folder], name)

    def _read(self, database: str) -> dict[str, list[Flags]]:
        if database not in self._commands:
            from heapwright.project import compile_commands

            listed = compile_commands.read(database, self._settings.dropped_flags)
            self._files[database] = list(listed)
            commands = self._commands[database] = {}
            for file, own in listed.items():
                known = commands.setdefault(self._identity(file), [])
                known += [flags for flags in own if flags not in known]
        return self._commands[database]
