"""Writes files whole: a failure leaves every path as it was, and so does a file that is not ours."""

from __future__ import annotations

import os
from collections.abc import Iterable


def write_whole(path: str, content: str | bytes) -> None:
    write_together([(path, content)])


def write_together(files: Iterable[tuple[str, str | bytes]]) -> None:
    """Writes outputs. Each may replace only an earlier output of its own kind."""
    contents = {path: _encoded(content) for path, content in files}
    if contents:
        from heapwright.report.kinds import obstacle

        texts = {
            path: data.decode(errors="replace") for path, data in contents.items() if not is_stream(path)
        }
        if complaint := obstacle(texts):
            raise OSError(complaint)
        replace_together(contents.items())


def replace_together(files: Iterable[tuple[str, str | bytes]]) -> None:
    """No file takes its place until all are written, as the files of a grammar belong together."""
    folders: list[str] = []
    drafts: dict[str, str] = {}
    path = ""
    try:
        for path, content in files:
            _make(os.path.dirname(path), folders)
            target = draft = path
            if not is_stream(path):
                target = os.path.realpath(path)
                draft = drafts[target] = f"{target}.{os.urandom(6).hex()}.part"
            with open(draft, "xb" if draft != target else "ab") as file:
                file.write(_encoded(content))
            if draft != target and os.path.exists(target):
                os.chmod(draft, os.stat(target).st_mode)
        for path, draft in drafts.items():
            os.replace(draft, path)
        folders.clear()
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from None
    finally:
        for draft in filter(os.path.exists, drafts.values()):
            os.unlink(draft)
        for folder in reversed(folders):
            if not os.listdir(folder):
                os.rmdir(folder)


def _encoded(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.encode(errors="replace")


def is_stream(path: str) -> bool:
    """Standard output is one even when it leads to a file."""
    is_inherited = path.startswith(("/dev/std", "/dev/fd/"))
    ends = (path, os.path.realpath(path))
    return is_inherited or any(os.path.exists(end) and not os.path.isfile(end) for end in ends)


def _make(folder: str, made: list[str]) -> None:
    if folder and not os.path.exists(folder):
        _make(os.path.dirname(folder), made)
        if not os.path.exists(folder):  # As after `new/..`.
            os.makedirs(folder, exist_ok=True)
            made.append(folder)
