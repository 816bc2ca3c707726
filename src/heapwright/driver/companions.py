"""The files that an input may read without an include or import that spells their paths."""

from __future__ import annotations

import os
import re

from heapwright.driver.inputs import files_under
from heapwright.result import Rejected
from heapwright.syntax.source import read_text

_TYPE = re.compile(r"\b(?:class|interface|enum|record)\s+([\w$]+)")
_PACKAGE = re.compile(r"^\s*package\s+([\w.]+)\s*;", re.MULTILINE)


def _text(path: str) -> str:
    try:
        return read_text(path)
    except Rejected:
        return ""


class Companions:
    """Reads each file once, so an instance lasts for one run."""

    def __init__(self) -> None:
        self._words: dict[str, set[str]] = {}
        self._definers: dict[tuple[str, tuple[str, ...]], dict[str, list[str]]] = {}

    def of(self, path: str, language: str, linked: tuple[str, ...]) -> list[str]:
        stem = os.path.splitext(path)[0]
        if language == "gps" and os.path.isdir(path):
            return files_under(path)
        if language == "tvp":
            return [stem + ".tvs", stem + ".properties"]
        if language == "task":
            names = re.findall(r"[\w./+-]+\.(?:[ci]|prp)\b", _text(path))
            return [os.path.join(os.path.dirname(path), name) for name in names]
        return self._classes(path, linked) if language == "java" and os.path.isfile(path) else []

    def _classes(self, path: str, linked: tuple[str, ...]) -> list[str]:
        """Those under the source root, or linked, that declare a name which the input comes to mention."""
        package = _PACKAGE.search(_text(path))
        parents = [os.pardir] * len(package[1].split(".")) if package else []
        root = os.path.normpath(os.path.join(os.path.dirname(path), *parents))
        is_rooted = package and os.path.dirname(os.path.abspath(path)).endswith(
            package[1].replace(".", os.sep)
        )
        definers = self._definers_in(root if is_rooted else os.path.dirname(path) or ".", linked)
        found = [path]
        for file in found:
            if file not in self._words:
                self._words[file] = set(re.findall(r"[\w$]+", _text(file)))
            mentioned = {other for word in self._words[file] & definers.keys() for other in definers[word]}
            found += sorted(mentioned.difference(found))
        return found

    def _definers_in(self, root: str, linked: tuple[str, ...]) -> dict[str, list[str]]:
        if (root, linked) not in self._definers:
            definers = self._definers[root, linked] = {}
            for file in dict.fromkeys((*files_under(root), *linked)):
                if file.endswith(".java"):
                    for name in {os.path.basename(file).removesuffix(".java"), *_TYPE.findall(_text(file))}:
                        definers.setdefault(name, []).append(file)
        return self._definers[root, linked]
