"""A folder of answers, one file each. A file that is missing, damaged or foreign is only a miss."""

from __future__ import annotations

import io
import os
import pickle
from hashlib import sha256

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
        self._is_made = False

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
        try:
            self._make()
            # No draft is needed: an entry that is cut short, or written by two runs, fails its checksum.
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW
            with open(os.open(os.path.join(self.folder, slot), flags, 0o666), "wb") as file:
                file.write(self._checksum(slot, body) + body)
        except OSError:
            pass

    def _make(self) -> None:
        if not self._is_made and not os.path.isdir(self.folder):
            os.makedirs(self.folder, exist_ok=True)
            for name, text in _MARKS.items():
                with open(os.path.join(self.folder, name), "w", encoding="ascii") as file:
                    file.write(text)
        self._is_made = True
