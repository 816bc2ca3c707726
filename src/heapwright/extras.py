"""The optional dependencies, and what to say when one is missing."""

from __future__ import annotations

from importlib.util import find_spec

_EXTRAS = {
    "pictures": ("pygraphviz>=2", "drawing the heap"),
    "editor": ("pygls>=3,<4", "the language server"),
    "cluster": ("distributed>=2026.1", "--cluster"),
}


def lack(extra: str) -> str:
    """Empty if the extra is installed, and otherwise how to get it."""
    requirement, purpose = _EXTRAS[extra]
    if find_spec(requirement.partition(">")[0]):
        return ""
    return (
        f"{purpose} needs an extra; run: pip install '{requirement}' (in a clone: pip install '.[{extra}]')"
    )


def require(extra: str) -> None:
    if lack(extra):
        raise OSError(lack(extra))
