"""The optional dependencies, and what to say when one is missing."""

from __future__ import annotations

from importlib.util import find_spec

_MODULES = {"pictures": "pygraphviz", "editor": "pygls", "cluster": "distributed"}


class MissingExtra(OSError):
    """Ends the command with its message, as any other fault of the environment does."""


def require(extra: str, purpose: str) -> None:
    if find_spec(_MODULES[extra]) is None:
        raise MissingExtra(f"{purpose} needs {_MODULES[extra]}; run: pip install 'heapwright[{extra}]'")
