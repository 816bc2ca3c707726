"""A folder of answers, one file each. A file that is missing, damaged or foreign is only a miss."""

from __future__ import annotations

import io
import os
import pickle
from hashlib import sha256

from heapwright.report.files import write_together, write_whole

_MARKS = {".gitignore": "*\n", "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n"}


class _RecordsOnly(pickle.Unpickler):
    """Builds our own named tuples and nothing else, so that an entry cannot run code."""

    def find_class(self, module: str, name: str) -> type:
        if module in ("heapwright.result", "heapwright.driver.survey") and "." not in name:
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
        try:
            if not os.path.isdir(self.folder):
                write_together((os.path.join(self.folder, name), text) for name, text in _MARKS.items())
            # A cache that came with a checkout must not lead the writing elsewhere.
            if not os.path.islink(path):
                write_whole(path, self._checksum(slot, body) + body)
        except OSError:
            pass
