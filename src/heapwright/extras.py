"""The optional dependencies, and what to say when one is missing."""

from __future__ import annotations

from importlib.util import find_spec

_EXTRAS = {
    "pictures": ("pygraphviz", "drawing the heap"),
    "editor": ("pygls", "the language server"),
    "cluster": ("distributed", "--cluster"),
}


def lack(extra: str) -> str:
    """Empty if the extra is installed, and otherwise how to get it."""
    module, purpose = _EXTRAS[extra]
    return "" if find_spec(module) else f"{purpose} needs {module}; run: pip install 'heapwright[{extra}]'"


def require(extra: str) -> None:
    if lack(extra):
        raise OSError(lack(extra))
