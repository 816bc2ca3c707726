"""Writes the files that a user asked for."""

from __future__ import annotations

import os


def write_whole(path: str, text: str) -> None:
    """Writes all of the text or, if that fails, leaves what was at `path` as it was."""
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    is_stream = os.path.exists(path) and not os.path.isfile(path)
    draft = path if is_stream else f"{path}.{os.getpid()}.part"
    try:
        with open(draft, "w", encoding="utf-8", errors="replace") as file:
            file.write(text)
        if not is_stream:
            os.replace(draft, path)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if not is_stream and os.path.exists(draft):
            os.unlink(draft)
