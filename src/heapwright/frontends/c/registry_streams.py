"""The part of `registry.py` for streams, descriptors and the environment."""

from __future__ import annotations


def _both_forms(names: str) -> str:
    """Each function, and its form that takes a `va_list`."""
    return " ".join(f"{name} {'__v' + name[2:] if name[0] == '_' else 'v' + name}" for name in names.split())


FILES = {
    "buffers.c": "setvbuf setbuf setbuffer setlinebuf __set_buffer",
    "descriptors.c": """open creat mkstemp pipe close dup dup2 fsync ftruncate read pread write
        __new_file __new_descriptor __find_descriptor __file_of""",
    "environment.c": """getenv setenv unsetenv putenv clearenv &environ __start_environ __heapwright_argc
        __heapwright_argv __heapwright_envp""",
    "folders.c": """remove access rename system realpath readlink mkdtemp stat lstat fstat opendir readdir
        rewinddir closedir""",
    "opening.c": "fopen fdopen freopen tmpfile popen fclose pclose fileno __close_stream",
    "printing.c": "error openlog closelog "
    + _both_forms(
        """printf fprintf dprintf sprintf snprintf asprintf wprintf fwprintf warn err syslog
        __printf_unheeded __fprintf_unheeded
        __printf_chk __fprintf_chk __dprintf_chk __sprintf_chk __snprintf_chk __asprintf_chk"""
    ),
    "reading.c": """fgetc getchar ungetc fgets gets fread getline getdelim feof ferror clearerr __is_vague
        __stop __has_more __choose_length __choose_block __next_byte __peek __has_failed""",
    "scanning.c": _both_forms("scanf fscanf sscanf"),
    "seeking.c": "lseek fseek rewind ftell fgetpos fsetpos __size_of",
    "streams.c": """&stdin &stdout &stderr &__standard fputc putchar fputs puts fwrite fflush perror flockfile
        ftrylockfile __check_stream __write_unheeded __write_standard __write_fails __fwrite_unheeded""",
}

_SAME = {
    "access": "mkdir mkfifo chmod chown lchown truncate",
    "err": "errx",
    "fgetc": "getc getc_unlocked _IO_getc",
    "flockfile": "funlockfile",
    "fputc": "putc putc_unlocked _IO_putc",
    "fseek": "fseeko",
    "fsync": "fdatasync",
    "ftruncate": "fchmod fchown",
    "ftell": "ftello",
    "getdelim": "__getdelim",
    "getenv": "secure_getenv",
    "remove": "unlink rmdir chdir",
    "rename": "link symlink",
    "verr": "verrx",
    "vwarn": "vwarnx",
    "warn": "warnx",
}
#: Since version 2.38, glibc gives these another name where they accept `0b`.
_SINCE_C23 = "strtol strtoll strtoul strtoull strtoimax strtoumax"
_UNLOCKED = "fgetc getchar fgets fread feof ferror clearerr fileno fputc putchar fputs fwrite fflush"
#: With `_FILE_OFFSET_BITS=64`, glibc gives these another name.
_LARGE = "fopen freopen tmpfile open creat mkstemp"
_WIDE_OFFSETS = "lseek fseeko ftello fgetpos fsetpos truncate ftruncate pread stat lstat fstat readdir"

#: The same models serve only where `long` has 64 bits.
LP64_ALIASES = {f"{name}64": name for name in _WIDE_OFFSETS.split()}

ALIASES = (
    {alias: name for name, aliases in _SAME.items() for alias in aliases.split()}
    | {f"{name}_unlocked": name for name in _UNLOCKED.split()}
    | {f"{name}64": name for name in _LARGE.split()}
    | {f"__isoc23_{name}": name for name in _SINCE_C23.split()}
    | {f"__isoc{year}_{name}": name for name in FILES["scanning.c"].split() for year in (99, 23)}
)
