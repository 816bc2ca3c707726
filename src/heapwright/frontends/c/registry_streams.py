"""The part of `registry.py` for streams, descriptors and the environment."""

from __future__ import annotations

FILES = {
    "stdio.c": "getchar puts fputs putchar fputc putc fflush perror",
}
