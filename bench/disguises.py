"""Rewrites C sources with other names, and with fields and functions in another order, but the same meaning.

A name stays if a system header uses it too, or if `##` builds it. A struct keeps its order if it is packed,
initialised by position, or cast to or from another struct. An array at its end stays there, and so does a
first member to whose type it is cast. A function stays in place if a macro that it uses changes later.
"""

import re
from collections import defaultdict
from pathlib import Path
from random import Random
from typing import NamedTuple

from clang.cindex import Cursor, CursorKind, Index, TokenKind, TranslationUnit, Type, TypeKind

#: New names suggest roles at random, so that a rule that trusts a name is misled.
STEMS = ("destroy", "init", "free", "new", "next", "prev", "size", "len", "data", "iter", "cmp", "x")
_COMMENT = r"/\*.*?\*/|//[^\n]*"
_WORD = re.compile(
    rf"""{_COMMENT}|^[ \t]*\#\s*(?:include[^\n]*|\w+)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+""", re.S | re.M
)
_CASTS = (CursorKind.CSTYLE_CAST_EXPR, CursorKind.UNEXPOSED_EXPR)
_ARRAYS = (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY)


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Disguise:
    """`texts` has each of the files and of their own headers. Latin-1 makes an offset an index."""

    def __init__(self, files: list[Path], flags: tuple[str, ...], random: Random) -> None:
        self._random = random
        record = TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
        self._units = [Index.create().parse(file, ["-xc", *flags], options=record) for file in files]
        tops = [top for unit in self._units for top in unit.cursor.get_children() if top.location.file]
        own = [top for top in tops if not top.location.is_in_system_header]
        self._cursors = [cursor for top in own for cursor in top.walk_preorder() if cursor.location.file]
        self.texts = {path: _text_of(path) for path in (*files, *sorted(set(map(_path, own))))}
        headers = {Path(each.include.name).resolve() for unit in self._units for each in unit.get_includes()}
        code = (re.sub(_COMMENT, " ", _text_of(path), flags=re.S) for path in headers - set(self.texts))
        self._foreign = {word for text in code for word in re.findall(r"\w+", text)}
        self.names: dict[str, str] = {}
        self.kept_names = self.structs = self.kept_structs = self.functions = self.kept_functions = 0

    def shuffle(self, has_fields: bool, has_functions: bool) -> None:
        """It uses the offsets of the parse, so it comes before `rename`, and only once."""
        edits = self._field_edits() if has_fields else {}
        for path, text in self.texts.items():
            self.texts[path] = self._shuffled(path, text, edits.get(path, []), has_functions)

    def rename(self) -> None:
        named = (CursorKind.MACRO_DEFINITION, CursorKind.LABEL_STMT)
        declared = {
            each.spelling for each in self._cursors if each.kind.is_declaration() or each.kind in named
        }
        whole = "\n".join(self.texts.values())
        prefixes, suffixes = tuple(re.findall(r"(\w+)\s*##", whole)), tuple(re.findall(r"##\s*(\w+)", whole))
        for name in sorted(filter(str.isidentifier, declared)):
            if name in self._foreign or name.startswith(prefixes) or name.endswith(suffixes):
                self.kept_names += 1
            else:
                self.names[name] = f"{self._random.choice(STEMS)}_{self._random.randrange(10**12)}"
        for path, text in self.texts.items():
            self.texts[path] = _WORD.sub(lambda word: self.names.get(word[0], word[0]), text)

    # Fields

    def _field_edits(self) -> dict[Path, list[Edit]]:
        fixed, headed = self._layouts_in_use()
        structs = {
            (_path(each), each.extent.start.offset): each
            for each in self._cursors
            if each.kind == CursorKind.STRUCT_DECL and each.is_definition()
        }
        edits = defaultdict[Path, list[Edit]](list)
        for (path, start), struct in sorted(structs.items()):
            members, fields = _members(struct, self.texts[path]), list(struct.type.get_fields())
            is_packed = any(each.kind == CursorKind.PACKED_ATTR for each in struct.get_children())
            is_nested = any(start < edit.end for edit in edits[path])
            if not members or is_packed or is_nested or struct.get_usr() in fixed:
                self.kept_structs += 1
                continue
            has_tail = fields[-1].type.get_canonical().kind in _ARRAYS
            places = members[struct.get_usr() in headed : len(members) - has_tail]
            moved = self._permuted(places)
            edits[path] += [place._replace(text=new.text) for place, new in zip(places, moved, strict=True)]
            self.structs += moved != places
            self.kept_structs += moved == places
        return edits

    def _layouts_in_use(self) -> tuple[set[str], set[str]]:
        """The structs whose whole order matters, and those whose first member does."""
        fixed, headed = set(), set()
        for cursor in self._cursors:
            children = list(cursor.get_children()) if cursor.kind.is_expression() else []
            if cursor.kind == CursorKind.INIT_LIST_EXPR:
                starts = ["".join(token.spelling for token in child.get_tokens()) for child in children]
                if starts != ["0"] and not all(start.startswith(".") for start in starts):
                    fixed |= _structs_in(cursor.type)
            elif cursor.kind in _CASTS and children:
                one, other = (each.type.get_canonical().get_pointee() for each in (cursor, children[-1]))
                for outer, inner in ((one, other), (other, one)):
                    if outer.kind != TypeKind.RECORD or _bare(outer) == _bare(inner):
                        continue
                    if [_bare(field.type) for field in outer.get_fields()][:1] == [_bare(inner)]:
                        headed.add(outer.get_declaration().get_usr())
                    elif inner.kind == TypeKind.RECORD:
                        fixed.add(outer.get_declaration().get_usr())
        return fixed, headed

    def _permuted(self, items: list) -> list:
        """In another order than the given one, if there is one."""
        order = list(range(len(items)))
        while len(order) > 1 and order == sorted(order):
            self._random.shuffle(order)
        return [items[index] for index in order]

    # Functions

    def _shuffled(self, path: Path, text: str, edits: list[Edit], has_functions: bool) -> str:
        """Each definition leaves a prototype behind, and goes to the end of the file."""
        unit = next((unit for unit in self._units if unit.spelling == str(path)), None)
        tops = unit.cursor.get_children() if unit and has_functions else ()
        moved = []
        for function in (top for top in tops if top.kind == CursorKind.FUNCTION_DECL and top.is_definition()):
            if _path(function) != path:
                continue
            start, end = function.extent.start.offset, function.extent.end.offset
            body = list(function.get_children())[-1].extent.start.offset
            if text[body] != "{" or not _is_movable(text[start:end], text[end:]):
                self.kept_functions += 1
                continue
            inner = [edit for edit in edits if start <= edit.start < end]
            moved.append(_edited(text[:end], inner)[start:])
            edits = [*(edit for edit in edits if edit not in inner), Edit(body, end, ";")]
        self.functions += len(moved)
        return "\n\n".join([_edited(text, edits), *self._permuted(moved), ""])


def _path(cursor: Cursor) -> Path:
    return Path(cursor.location.file.name).resolve()


def _text_of(path: Path) -> str:
    return path.read_bytes().decode("latin-1")


def _bare(type: Type) -> str:
    return re.sub(r"\b(const|volatile)\b| ", "", type.get_canonical().spelling)


def _structs_in(type: Type) -> set[str]:
    """An initialiser may leave out the braces of inner structs, so those count too."""
    type = type.get_canonical()
    if type.kind in _ARRAYS:
        return _structs_in(type.element_type)
    if type.kind != TypeKind.RECORD:
        return set()
    return {type.get_declaration().get_usr()}.union(*(_structs_in(field.type) for field in type.get_fields()))


def _members(struct: Cursor, text: str) -> list[Edit]:
    """Each declaration between its braces. There are none if a macro or a directive shapes the struct."""
    start, end = struct.extent.start.offset, struct.extent.end.offset
    if not text.startswith("struct", start) or re.search(r"^\s*#", text[start:end], re.M):
        return []
    found, depth, first = [], 0, None
    for token in (token for token in struct.get_tokens() if token.kind != TokenKind.COMMENT):
        if depth == 1 and first is None:
            first = token.extent.start.offset
        depth += (token.spelling == "{") - (token.spelling == "}")
        if depth == 1 and token.spelling == ";":
            last = token.extent.end.offset
            found.append(Edit(first, last, text[first:last]))
            first = None
    return found


def _is_movable(definition: str, rest: str) -> bool:
    changed = set(re.findall(r"^\s*#\s*(?:define|undef)\s+(\w+)", rest, re.M))
    opened, closed = (len(re.findall(rf"^\s*#\s*{word}", definition, re.M)) for word in ("if", "endif"))
    defines = re.search(r"^\s*#\s*(define|undef|include)", definition, re.M)
    return opened == closed and not defines and changed.isdisjoint(re.findall(r"\w+", definition))


def _edited(text: str, edits: list[Edit]) -> str:
    for edit in sorted(edits, reverse=True):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text
