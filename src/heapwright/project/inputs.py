"""From the paths that a user gives to the jobs that they stand for."""

from __future__ import annotations

import os

from heapwright.options import Flags, Options
from heapwright.project.builds import DATABASE, Builds
from heapwright.project.jobs import Job
from heapwright.project.languages import by_extension
from heapwright.project.settings import Settings

#: A folder that holds one of these is a build tree or a Python environment.
_GENERATED = frozenset(("CMakeCache.txt", "meson-private", "pyvenv.cfg", "CACHEDIR.TAG"))
_NO_SETTINGS = Settings()


def is_project(path: str) -> bool:
    """Whether the path stands for other files. A Groove grammar is a folder and an input."""
    return os.path.basename(path) == DATABASE or (os.path.isdir(path) and not by_extension(path))


def is_c(job: Job) -> bool:
    return job.options.language == "c" or (not job.options.language and job.path.endswith((".c", ".i")))


def needs_planning(jobs: list[Job]) -> bool:
    """Whether to find first which files each job needs, and with which of their commands."""
    return sum(map(is_c, jobs)) > 1


def jobs_for(verb: str, paths: list[str], options: Options, settings: Settings = _NO_SETTINGS) -> list[Job]:
    """One job for each distinct command of each input.

    The jobs of a language share one tuple of linked files; `project.running` narrows it.
    """
    commands = _commands(paths, options.flags, settings)
    link = tuple(file for file in commands if is_c(Job(verb, file, options)))
    firsts = tuple((file, commands[file][0]) for file in link)
    shared = options._replace(link=link, link_flags=firsts if len({own for _, own in firsts}) > 1 else ())
    java = options._replace(link=tuple(file for file in commands if file.endswith(".java")))
    other = options._replace(link=(), link_flags=())
    jobs = []
    for file, flags in commands.items():
        if is_c(Job(verb, file, options)):
            jobs += [Job(verb, file, shared._replace(flags=own)) for own in flags]
        else:
            jobs.append(Job(verb, file, java if file.endswith(".java") else other))
    return jobs


def _commands(paths: list[str], given: Flags, settings: Settings) -> dict[str, list[Flags]]:
    """Each input with its flags: the build's, or else the folders of the headers that it would miss."""
    builds = Builds(paths, settings)
    files: dict[str, str] = {}
    headers: dict[str, list[str]] = {}
    for path in paths:
        if not is_project(path):
            files.setdefault(os.path.abspath(path), path)
            continue
        for file in _search(path, headers) if os.path.isdir(path) else builds.files_of(path):
            if not _is_excluded(file, settings):
                files.setdefault(os.path.abspath(file), file)
    built = {file: builds.commands_of(file) for file in files.values()}
    commands = {file: [(*flags, *given) for flags in own or [()]] for file, own in built.items()}
    if headers:
        from heapwright.project.includes import Includes

        includes = Includes()
        for file in (file for file, own in built.items() if not own and file.endswith(".c")):
            commands[file] = [(*given, *includes.guessed_flags(file, given, headers))]
    return commands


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
