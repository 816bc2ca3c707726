"""What a native build of a C program needs to know about each of its files."""

from __future__ import annotations

from typing import NamedTuple


class LinkedFile(NamedTuple):
    """All names are those that the linker sees."""

    path: str
    defined: frozenset[str] = frozenset()
    mentioned: frozenset[str] = frozenset()  #: by any of its code, even code that never runs
    foreign: frozenset[str] = frozenset()  #: the functions among those that no library is known to have
    variables: frozenset[str] = frozenset()  #: and the variables
