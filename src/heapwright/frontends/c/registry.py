"""Says which file of `libc/models` defines a name, so that a run parses only the files that it needs.

A name that starts with `&` is a variable. A test compares these lists with the parsed files.
"""

from __future__ import annotations

FILES = {
    "allocation.c": "realloc",
    "commands.c": "malloc calloc free memcpy memmove memset bzero reach_error abort exit __errno_location",
    "numbers.c": "abs labs atoi rand random srand",
    "sort.c": "qsort",
    "string.c": """memcmp memchr strlen strnlen strncmp strcmp strcpy strncpy strncat strcat strchr strrchr
        strstr strndup strdup""",
}
