"""How a path that a project's own files give is shown to the user."""

from __future__ import annotations

import os


def shortest(path: str) -> str:
    """Relative if it is under the working folder, else absolute."""
    if os.pardir in path.split(os.sep) and os.path.realpath(path) != os.path.realpath(os.path.abspath(path)):
        path = os.path.realpath(path)  # After a symbolic link, `..` does not undo the step before it.
    relative = os.path.relpath(path)
    return os.path.abspath(path) if relative.split(os.sep)[0] == os.pardir else relative
