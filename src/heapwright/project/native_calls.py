"""Puts Python functions between a loaded library and the C library, on 64-bit Linux.

libclang tells which files it included, but not where it looked in vain, nor what `#embed` or
`__has_include` opened. It does reach each file through a call such as `open`, and an ELF library makes
such calls through a table of addresses. Changing an entry of that table affects this library alone.
"""

from __future__ import annotations

import mmap
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from ctypes import CDLL, CFUNCTYPE, addressof, c_size_t, c_ssize_t, c_void_p, cast, sizeof, string_at
from functools import cache
from itertools import count
from typing import Any

#: Gets the real function and four arguments, which is as many as any that we divert has.
Handler = Callable[[Callable[..., int], list[int]], int]

IS_POSSIBLE = sys.platform == "linux" and sizeof(c_void_p) == 8

_Function = CFUNCTYPE(c_ssize_t, c_ssize_t, c_ssize_t, c_ssize_t, c_ssize_t, use_errno=True)
# Tags of the dynamic section.
_RELOCATIONS_SIZE, _NAMES, _SYMBOLS, _RELOCATIONS = 2, 5, 6, 23
_RECORD_SIZE = 24  # of a symbol, and of a relocation


def _word(address: int) -> int:
    return c_size_t.from_address(address).value


@cache
def imports_of(library: CDLL) -> dict[str, int]:
    """For each function that the library calls by name, where it keeps the function's address."""
    base, dynamic = _word(library._handle), _word(library._handle + 16)  # A handle is a `struct link_map *`.
    tags = {}
    for entry in count(dynamic, 16):
        if not _word(entry):
            break
        tags[_word(entry)] = _word(entry + 8)
    if _RELOCATIONS not in tags:
        return {}
    # glibc adds the base to these addresses when it loads the library, and musl does not.
    names, symbols, first = (
        tags[tag] + (base if tags[tag] < base else 0) for tag in (_NAMES, _SYMBOLS, _RELOCATIONS)
    )
    found = {}
    for relocation in range(first, first + tags[_RELOCATIONS_SIZE], _RECORD_SIZE):
        symbol = symbols + (_word(relocation + 8) >> 32) * _RECORD_SIZE
        found[string_at(names + (_word(symbol) & 0xFFFFFFFF)).decode()] = base + _word(relocation)
    return found


@contextmanager
def diverted(library: CDLL, handlers: Mapping[str, Handler]) -> Iterator[set[str]]:
    """Inside the block, the library's calls of each named function go to its handler.

    Gives the names of those that the table has. Where it cannot work it raises `OSError`.
    """
    if not IS_POSSIBLE:
        raise OSError("calls can be diverted only on 64-bit Linux")
    slots = {name: c_void_p.from_address(at) for name, at in imports_of(library).items() if name in handlers}
    originals = {name: slot.value or 0 for name, slot in slots.items()}
    callbacks = {name: _callback(handlers[name], _Function(originals[name])) for name in slots}
    for slot in slots.values():
        _make_writable(slot)
    for name, slot in slots.items():
        slot.value = cast(callbacks[name], c_void_p).value
    try:
        yield set(slots)
    finally:
        for name, slot in slots.items():
            slot.value = originals[name]


def _callback(handler: Handler, real: Callable[..., int]) -> Any:
    return _Function(lambda *arguments: handler(real, list(arguments)))


def _make_writable(slot: c_void_p) -> None:
    page = addressof(slot) & -mmap.PAGESIZE
    if CDLL(None).mprotect(c_void_p(page), c_size_t(mmap.PAGESIZE), mmap.PROT_READ | mmap.PROT_WRITE):
        raise OSError("the library's table of addresses cannot be changed")
