"""Finds a chain such as `p->next->next...` or `a[0][0]...` that is too long to give to libclang.

libclang's time grows with the square of such a chain's length. The text only shows where one may be. So
the chain's tail is replaced by a character that is no C, and the parser says whether it meets that: it
does not in a comment, in a string, or under `#if 0`.
"""

from __future__ import annotations

import re
from itertools import islice

LONGEST_CHAIN = 2000

_LINK = r"\s*+(?:(?:->|\.)\s*+\w++|\[[^\[\]]{0,40}+\]|\([^()]{0,40}+\))"


def with_chain_cut(text: str) -> tuple[str, int] | None:
    """The text with `@` for the tail of its first chain that is too long, and the offset of that `@`."""
    for chain in re.finditer(rf"(?=[-.\[(])(?:{_LINK}){{8,}}+", text):
        links = re.compile(_LINK).finditer(text, *chain.span())
        if tail := next(islice(links, LONGEST_CHAIN, None), None):
            return f"{text[: tail.start()]}@{text[chain.end() :]}", tail.start()
    return None
