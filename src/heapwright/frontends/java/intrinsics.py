"""What the models of the library cannot say in Java: their `native` methods, and these functions.

- `unmodelled("what")` makes the run `unknown`.
- `ofLibrary(object, "what")` does so if the object's class is the user's.
- `asKey(object)` does so if the object's class has its own equality.
- `isOverridden("name", ...)` tells whether a class of the user's has such a method.
- `constructsBoxes()` tells whether the program makes a box with `new`.
- `readsTexts()` tells whether the program reads the characters of a string.
- `measuresBuilders()` tells whether it needs the length of a `StringBuilder`. `measure()` makes that so.
- `assumes("what")` adds that to the assumptions of a proof.
"""

from __future__ import annotations

from collections.abc import Iterable

from tree_sitter import Node

from heapwright.forms.commands import Intrinsic, Stop
from heapwright.forms.expressions import Constant, Register
from heapwright.forms.types import BOOL
from heapwright.frontends.builder import Label
from heapwright.frontends.java.declarations import BOOLEAN, Class, Method
from heapwright.frontends.java.names import NameLowering
from heapwright.frontends.java.nodes import text
from heapwright.frontends.java.values import NOTHING, Value, compare

#: Each with the demand that it asks about.
_QUESTIONS = {"constructsBoxes": "constructs_boxes", "readsTexts": "texts", "measuresBuilders": "lengths"}
INTRINSICS = ("unmodelled", "assumes", "measure", "ofLibrary", "asKey", "isOverridden", *_QUESTIONS)
#: The classes whose `native` methods are inputs. Any other gives a number that is not modelled.
_SOURCES = ("Random", "Verifier")


def intrinsic(code: NameLowering, name: str, arguments: list[Node], node: Node) -> Value:
    words = [text(argument).strip('"') for argument in arguments]
    if name == "unmodelled":
        return code.unmodelled(words[0], node)
    if name == "isOverridden":
        return Value(Constant(int(bool(code.linker.overriding(*words))), BOOL), BOOLEAN)
    if name in _QUESTIONS:
        return Value(Constant(int(getattr(code.demands, _QUESTIONS[name])), BOOL), BOOLEAN)
    if name == "assumes":
        code.linker.assume(words[0])
        return NOTHING
    if name == "measure":
        code.demands.lengths = code.demands.texts = True
        return NOTHING
    value = code.value(arguments[0])
    if name == "asKey":
        records = (cls for cls in code.linker.classes if cls.is_record)
        classes = (*code.linker.overriding("equals", "hashCode"), *records)
        _refuse(code, value, classes, "a key of the class `{}`, which has its own equality,", node)
    elif value.type.cls is not None:
        own = (cls for cls in code.linker.instances(value.type.cls) if cls.unit.is_users)
        _refuse(code, value, own, words[1] + " of the class `{}`", node)
    return NOTHING


def _refuse(code: NameLowering, value: Value, classes: Iterable[Class], what: str, node: Node) -> None:
    for cls in classes:
        refused, fine = Label(), Label()
        code.unless(compare("!=", value.expression, 0), fine, node)
        code.test_class(value, cls, refused, fine, node)
        code.place(refused)
        code.unmodelled(what.format(cls.name), node)
        code.place(fine)


def native(
    code: NameLowering, method: Method, values: list[Value], result: Register | None, node: Node
) -> None:
    if method.name == "exit":
        code.demands.exits = True
        code.end(Stop("exit"), code.at(node))
    elif method.name == "assume":
        code.demands.exits = True
        done = Label()
        code.branch(code.truth(values[0], node), done, failed := Label(), code.at(node))
        code.place(failed)
        code.end(Stop("assume"), code.at(node))
        code.place(done)
    elif method.name == "isProof":
        code.emit(Intrinsic(result, "abstract", []), code.at(node))
    elif method.name == "token" and result is not None and isinstance(values[0].expression, Constant):
        code.assign(result, list(code.linker.tokens.values())[values[0].expression.value], code.at(node))
    elif method.name == "computed" and result is not None:
        code.assign(result, code.string(node).expression, code.at(node))
    elif result is not None:
        source = f"{method.owner.name}.{method.name}" if method.owner.name in _SOURCES else ""
        code.assign(result, code.input(code.types.result(method), source, node).expression, code.at(node))
        if result.type is not BOOL:
            code.place(Label())  # A test for zero must not swallow the number: it may be a divisor.
