"""A folder of answers, one file each. A file that is missing, damaged or foreign is only a miss."""

from __future__ import annotations

import io
import os
import pickle
import time
from contextlib import suppress
from hashlib import sha256

from heapwright.project.readings import digest
from heapwright.report.files import replace_together

_MARKS = {".gitignore": "*\n", "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n"}
_RECORDS = (
    *("heapwright.result", "heapwright.project.readings", "heapwright.project.survey"),
    "heapwright.frontends.c.outline",
)
_IDLE_SECONDS = 30 * 24 * 3600


def default_folder() -> str:
    """One for each working folder, in the user's own cache folder, where no checkout can bring an entry.

    It is empty if the user has no home. Making a new one removes those that were not used for a month.
    """
    bases = (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache"))
    base = next(filter(os.path.isabs, bases), "")
    if not base:
        return ""
    folder = os.path.join(base, "heapwright", digest(os.getcwd())[:32])
    try:
        os.utime(folder)
    except OSError:
        _remove_idle(os.path.dirname(folder))
    return folder


def _remove_idle(parent: str) -> None:
    with suppress(OSError), os.scandir(parent) as entries:
        for entry in entries:
            is_idle = entry.stat().st_mtime < time.time() - _IDLE_SECONDS
            if is_idle and os.path.isfile(os.path.join(entry.path, "CACHEDIR.TAG")):
                import shutil

                shutil.rmtree(entry.path, ignore_errors=True)


class _RecordsOnly(pickle.Unpickler):
    """Builds our own named tuples and nothing else, so that an entry cannot run code."""

    def find_class(self, module: str, name: str) -> type:
        if module in _RECORDS and "." not in name:
            found = super().find_class(module, name)
            if isinstance(found, type) and issubclass(found, tuple):
                return found
        raise pickle.UnpicklingError(name)


class Cache:
    def __init__(self, folder: str, version: str) -> None:
        self.folder = folder
        self._version = version

    def _checksum(self, slot: str, body: bytes) -> bytes:
        return sha256(f"{self._version} {slot} ".encode() + body).digest()

    def get(self, slot: str) -> object:
        try:
            with open(os.path.join(self.folder, slot), "rb") as file:
                checksum, body = file.read(32), file.read()
            return _RecordsOnly(io.BytesIO(body)).load() if checksum == self._checksum(slot, body) else None
        except (OSError, pickle.UnpicklingError):
            return None

    def put(self, slot: str, value: object) -> None:
        """Replaces the slot's entry, so edits do not make the folder grow. A failure costs only the entry."""
        body = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        path = os.path.join(self.folder, slot)
        with suppress(OSError):
            if not os.path.isdir(self.folder):
                replace_together((os.path.join(self.folder, name), text) for name, text in _MARKS.items())
                os.chmod(self.folder, 0o700)  # Entries quote the source.
            # A cache that came with a checkout must not lead the writing elsewhere.
            if not os.path.islink(path):
                replace_together([(path, self._checksum(slot, body) + body)])
