"""From the paths that a user gives to the jobs that they stand for."""

from __future__ import annotations

import os

from heapwright.driver.jobs import Job
from heapwright.driver.languages import by_extension
from heapwright.driver.settings import Settings
from heapwright.options import Options
from heapwright.result import Rejected
from heapwright.syntax.source import read_text

_DATABASE = "compile_commands.json"
#: A folder that holds one of these is a build tree or a Python environment.
_GENERATED = frozenset(("CMakeCache.txt", "meson-private", "pyvenv.cfg", "CACHEDIR.TAG"))
_NO_SETTINGS = Settings()
_MANY_FILES = 64


def is_project(path: str) -> bool:
    """Whether the path stands for other files. A Groove grammar is a folder and an input."""
    return os.path.basename(path) == _DATABASE or (os.path.isdir(path) and not by_extension(path))


def is_c(job: Job) -> bool:
    return job.options.language == "c" or (not job.options.language and job.path.endswith((".c", ".i")))


def needs_narrowing(paths: list[str], jobs: list[Job]) -> bool:
    """Whether it pays to find first which files each job needs, so that none searches all the others."""
    if any(map(is_project, paths)):
        return True
    if len(jobs[0].options.link) < _MANY_FILES:
        return False
    return sum(map(_is_library, jobs[0].options.link)) >= _MANY_FILES


def _is_library(path: str) -> bool:
    try:
        return " main(" not in read_text(path)
    except Rejected:
        return False


def jobs_for(verb: str, paths: list[str], options: Options, settings: Settings = _NO_SETTINGS) -> list[Job]:
    """The jobs of a language share one tuple of linked files; `driver.project` narrows it."""
    flags: dict[str, tuple[str, ...]] = dict.fromkeys(paths, options.flags)
    if settings.compile_commands or any(map(is_project, paths)):
        flags = _project_files(paths, options.flags, settings)
    link = tuple(file for file in flags if file.endswith((".c", ".i")))
    own_flags = tuple((file, flags[file]) for file in link) if len(set(flags.values())) > 1 else ()
    shared = options._replace(link=link, link_flags=own_flags)
    java = options._replace(link=tuple(file for file in flags if file.endswith(".java")))
    return [
        Job(verb, file, java if file.endswith(".java") else shared._replace(flags=own))
        for file, own in flags.items()
    ]


def _project_files(
    paths: list[str], given: tuple[str, ...], settings: Settings
) -> dict[str, tuple[str, ...]]:
    """Each input with its flags: the build's, or else the folders of the headers that it would miss."""
    from heapwright.driver import compile_commands
    from heapwright.driver.includes import Includes

    built: dict[str, tuple[str, ...]] = {}
    listed = {name: compile_commands.read(name) for name in databases(paths, settings)}
    for database in listed.values():
        built = {os.path.abspath(file): flags for file, flags in database.items()} | built
    files: dict[str, str] = {}
    headers: dict[str, list[str]] = {}
    for path in paths:
        members = (
            list(listed[path]) if path in listed else _search(path, headers) if is_project(path) else [path]
        )
        for file in members:
            if file == path or not _is_excluded(file, settings):
                files.setdefault(os.path.abspath(file), file)
    includes = Includes()
    flags = {}
    for absolute, file in files.items():
        may_guess = headers and absolute not in built and file.endswith(".c")
        guessed = includes.guessed_flags(file, given, headers) if may_guess else []
        flags[file] = (*built.get(absolute, ()), *given, *guessed)
    return flags


def databases(paths: list[str], settings: Settings) -> list[str]:
    """Those that are named, and those where a build leaves them in a folder that is named."""
    named = [path for path in paths if os.path.basename(path) == _DATABASE]
    usual = (os.path.join(path, below, _DATABASE) for path in paths for below in ("", "build"))
    return named + (
        [settings.compile_commands] if settings.compile_commands else list(filter(os.path.isfile, usual))
    )


def _is_excluded(file: str, settings: Settings) -> bool:
    """A glob may match the file's path from the root, any folder above it, or one of their names."""
    from fnmatch import fnmatchcase

    parts = os.path.relpath(file, settings.root).split(os.sep) if settings.exclude else []
    names = [*parts, *("/".join(parts[: end + 1]) for end in range(len(parts)))]
    return any(fnmatchcase(name, os.path.normpath(glob)) for glob in settings.exclude for name in names)


def _search(folder: str, headers: dict[str, list[str]]) -> list[str]:
    inputs = []
    for path in files_under(folder):
        language = by_extension(path)
        if language and language.name != "task":
            inputs.append(path)
        elif path.endswith(".h") and path not in headers.setdefault(os.path.basename(path), []):
            headers[os.path.basename(path)].append(path)
    return inputs


def files_under(folder: str, is_top: bool = True) -> list[str]:
    """Without hidden files, linked folders and what builds have made."""
    entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    if not is_top and any(entry.name in _GENERATED for entry in entries):
        return []
    found = []
    for entry in entries:
        path = entry.name if folder == "." else entry.path
        if entry.name.startswith(".") or entry.name in ("CMakeFiles", "node_modules"):
            continue
        if entry.is_dir(follow_symlinks=False) and not by_extension(entry.name):
            found += files_under(path, False)
        elif entry.is_file() or entry.name.endswith(".gps"):
            found.append(path)
    return found
