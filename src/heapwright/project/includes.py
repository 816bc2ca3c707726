"""Guesses the include folders of a C file that no database describes, from the text of its includes."""

from __future__ import annotations

import os
import re

from heapwright.frontends.c.flags import FOLDER_FLAGS, spelt_out
from heapwright.result import Rejected
from heapwright.syntax.source import read_text

SYSTEM_FOLDERS = ("/usr/local/include", "/usr/include")
_MENTION = re.compile(r'(?:include|import)(?:_next)?\s*+\(?\s*+(["<])([^">\n\0]{1,400})[">]')


def search_folders(flags: tuple[str, ...]) -> list[str]:
    return [
        flag[len(name) :] for flag in spelt_out(flags, "") for name in FOLDER_FLAGS if flag.startswith(name)
    ]


class Includes:
    """Reads each file once, so an instance lasts for one run."""

    def __init__(self) -> None:
        self._mentions: dict[str, list[tuple[str, str]]] = {}
        self._exists: dict[str, bool] = {}

    def mentions(self, file: str) -> list[tuple[str, str]]:
        """The opening quote and the spelling of each file that this one names."""
        if file not in self._mentions:
            try:
                self._mentions[file] = _MENTION.findall(read_text(file))
            except Rejected:
                self._mentions[file] = []
        return self._mentions[file]

    def matches(self, spelling: str, folders: list[str] | tuple[str, ...]) -> list[str]:
        paths = [os.path.normpath(os.path.join(folder, spelling)) for folder in folders]
        self._exists.update((path, os.path.isfile(path)) for path in paths if path not in self._exists)
        return [path for path in paths if self._exists[path]]

    def guessed_flags(self, file: str, flags: tuple[str, ...], headers: dict[str, list[str]]) -> list[str]:
        """For each include that would be missing, the folder of the one header that fits it.

        `headers` has those of the project, by base name.
        """
        folders, guesses = search_folders(flags), []
        files = [file]
        for current in files:
            for quote, spelling in self.mentions(current):
                found = self.matches(spelling, [os.path.dirname(current)] * (quote == '"') + folders)
                named = headers.get(os.path.basename(spelling), ())
                fitting = [path for path in named if f"/{path}".endswith(f"/{spelling}")]
                if not found and len(fitting) == 1 and not self.matches(spelling, SYSTEM_FOLDERS):
                    found, folder = fitting, fitting[0].removesuffix(spelling).rstrip("/") or "."
                    # A folder for quoted includes alone cannot hide a header of the system.
                    guesses.append(("-iquote" if quote == '"' else "-I") + folder)
                files += [path for path in found[:1] if path not in files]
        return list(dict.fromkeys(guesses))
