"""Finds the classes that the input mentions: in its own file, beside it, under its source root, or linked.

Every file is read before any code is lowered, so that each class's subclasses are known.
"""

from __future__ import annotations

import os
from collections import Counter
from functools import cache

from tree_sitter import Node

from heapwright.frontends.java.declarations import Class
from heapwright.frontends.java.library import MODELS, PACKAGES
from heapwright.frontends.java.nodes import name_of
from heapwright.frontends.java.unit import Unit, top_level_names
from heapwright.result import Rejected
from heapwright.syntax.source import read_text

MODEL_FILE = "<java library>"
CLIENT_FILE = "<java client>"
_ALWAYS = ("Object", "String")


class Loader:
    def __init__(self, path: str, link: tuple[str, ...], content: str | None) -> None:
        self.units: dict[str, Unit] = {}  #: the user's, by real path
        self.classes: list[Class] = []
        self.numbers: dict[Class, int] = {}  #: from 1, in that order
        self.by_node: dict[Node, Class] = {}
        self._link = [file for file in link if file.endswith(".java")]
        self._top: dict[Unit, dict[str, Class]] = {}
        self._models: dict[str, Class] = {}
        self._texts: dict[str, str] = {}
        self._defined: dict[str, set[str]] = {}
        self._found: dict[tuple[Unit, str], Class | None] = {}
        self._waiting: list[Unit] = []
        self.primary = self._load(path, content)
        for name in _ALWAYS:
            self.model(name)
        self._follow_all()

    def require(self, name: str) -> Class:
        """A model, together with all that it mentions."""
        cls = self.model(name)
        self._follow_all()
        return cls

    def add_client(self, content: str) -> Unit:
        """Generated code, which knows the user's top-level classes by their simple names."""
        unit = self.units[CLIENT_FILE] = self._declare(Unit(CLIENT_FILE, content))
        unit.is_users, unit.package = False, self.primary.package
        for other in self.units.values():
            self._top[unit] = self._top[other] | self._top[unit]
        self._follow_all()
        return unit

    def _follow_all(self) -> None:
        while self._waiting:
            self._follow(self._waiting.pop())

    def _follow(self, unit: Unit) -> None:
        declared = self._top[unit]
        for name in (*unit.mentions, *unit.imports, *unit.static_imports):
            words = name.split(".")
            if words[0] not in declared:
                for count in range(1, len(words) + 1):
                    self.find(unit, ".".join(words[:count]))

    def _load(self, path: str, content: str | None = None) -> Unit:
        key = os.path.realpath(path)
        if key not in self.units:
            self.units[key] = self._declare(Unit(path, read_text(path) if content is None else content))
        return self.units[key]

    def _declare(self, unit: Unit) -> Unit:
        top = self._top[unit] = {}
        anonymous: Counter[Class | None] = Counter()
        for node in unit.classes:
            around = node.parent
            while around is not None and not (
                around.type.endswith("_body") and around.parent in self.by_node
            ):
                around = around.parent
            outer = self.by_node[around.parent] if around and around.parent else None
            is_named = node.type != "object_creation_expression"
            anonymous[outer] += not is_named
            name = name_of(node) if is_named else str(anonymous[outer])
            cls = Class(name, unit, node, outer)
            siblings = outer.nested if outer else top
            if name in siblings and not outer:
                raise Rejected(unit.at(node), f"the class `{name}` is declared twice")
            if is_named and unit.local_classes.find(name, node) != node:
                siblings.setdefault(name, cls)
            self.add(cls, node)
        self._waiting.append(unit)
        return unit

    def add(self, cls: Class, node: Node) -> None:
        self.classes.append(cls)
        self.by_node[node], self.numbers[cls] = cls, len(self.classes)

    def model(self, name: str) -> Class:
        if name not in self._models:
            self._models[name] = self._top[self._declare(_parsed_model(name))][name]
        return self._models[name]

    def find(self, unit: Unit, name: str) -> Class | None:
        """The top-level class that a simple or a qualified name means in `unit`."""
        if (unit, name) not in self._found:
            self._found[unit, name] = self._search(unit, name)
        return self._found[unit, name]

    def _search(self, unit: Unit, name: str) -> Class | None:
        if unit.is_model:
            return self.model(name) if name in MODELS else None
        if "." in name:
            return self._in_package(unit, *name.rsplit(".", 1))
        if name in self._top[unit]:
            return self._top[unit][name]
        for imported in unit.imports:
            if imported.endswith("." + name):
                return self.find(unit, imported)
        opened = [imported[:-2] for imported in unit.imports if imported.endswith(".*")]
        found = (self._in_package(unit, package, name) for package in (unit.package, *opened, "java.lang"))
        return next(filter(None, found), self.model(name) if name == "Verifier" else None)

    def _in_package(self, unit: Unit, package: str, name: str) -> Class | None:
        if name in MODELS and package == PACKAGES.get(name, "java.lang"):
            return self.model(name)
        if package.startswith(("java.", "javax.")) or not name.replace("$", "_").isidentifier():
            return None
        folder = os.path.dirname(unit.path)
        if package != unit.package:
            climb = [os.pardir for word in unit.package.split(".") if word]
            folder = os.path.normpath(os.path.join(folder, *climb, *package.split(".")))
        own = os.path.join(folder, name + ".java")
        groups = [[own] * os.path.isfile(own)]
        groups.append([file for file in self._link if os.path.basename(file) == name + ".java"])
        is_built_in = name in MODELS and not PACKAGES.get(name, "").startswith("java.")
        if (
            name[0].isupper()
            and name not in unit.type_variables
            and not is_built_in
            and package == unit.package
        ):
            groups += [_java_files(folder), self._link]
        for files in groups:
            found = {os.path.realpath(file): file for file in files if self._defines(file, package, name)}
            if found:
                return self._top[self._load(*found.values())].get(name) if len(found) == 1 else None
        return None

    def _defines(self, file: str, package: str, name: str) -> bool:
        """The file is not checked, so that an error in one that is not needed does no harm."""
        if file not in self._texts:
            try:
                self._texts[file] = read_text(file)
            except Rejected:
                self._texts[file] = ""
        if name not in self._texts[file] and "\\u" not in self._texts[file]:
            return False
        if file not in self._defined:
            self._defined[file] = top_level_names(
                self._texts[file], os.path.basename(file).removesuffix(".java")
            )
        return f"{package}.{name}" in self._defined[file]


@cache
def _parsed_model(name: str) -> Unit:
    return Unit(MODEL_FILE, MODELS[name], True)


def _java_files(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, n) for n in sorted(os.listdir(folder or ".")) if n.endswith(".java")]
    except OSError:
        return []
