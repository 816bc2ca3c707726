"""The front end is closed: its lists of syntax are complete, and its models have the real classes' shape."""

import shutil
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pytest
import tree_sitter_java
from tree_sitter import Language

from heapwright.frontends.java import kinds
from heapwright.frontends.java.library import PACKAGES
from heapwright.frontends.java.omissions import UNREAD_SUPERTYPES

from .differential.compare import JAVA
from .differential.library import is_recent, models, public_methods

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="needs a JDK")
#: The models take arrays of one type, and a call with any other arguments is `unknown`.
NARROWED = {("System", "arraycopy")}


class Real(NamedTuple):
    name: str
    owner: str
    is_static: bool
    result: str
    parameters: tuple[str, ...]


@pytest.fixture(scope="module")
def reflection():
    """For each modelled class, the names of its supertypes, and its methods."""
    names = [f"{PACKAGES.get(name, 'java.lang')}.{name}" for name in models()[1]]
    describe = Path(__file__).parent / "differential" / "Describe.java"
    run = subprocess.run([*JAVA, describe, *names], capture_output=True, text=True, check=True)
    supertypes, methods = defaultdict(set), defaultdict(list)
    for cls, verb, name, *rest in map(str.split, run.stdout.splitlines()):
        if verb == "is":
            supertypes[cls].add(name)
        else:
            methods[cls].append(Real(name, rest[0], rest[1] == "true", rest[2], tuple(rest[3:])))
    return supertypes, methods


def erased(type):
    return f"{erased(type.element)}[]" if type.element else repr(type)


def signature(method):
    return method.name, tuple(map(erased, models()[0].parameters(method)))


def test_every_kind_of_syntax_is_listed_once():
    language = Language(tree_sitter_java.language())
    numbers = (n for n in range(language.node_kind_count) if language.node_kind_is_named(n))
    grammar = {language.node_kind_for_id(n) for n in numbers if language.node_kind_is_visible(n)}
    assert sorted(grammar) == sorted([*kinds.MODELLED, *kinds.HARMLESS, *kinds.NOT_MODELLED])


@needs_java
def test_each_supertype_is_modelled_or_listed(reflection):
    types, classes = models()
    for name, cls in classes.items():
        modelled = {base.name for base in types.ancestors(cls) if base.name[0] != "$"}
        listed = {unread for base in modelled for unread in UNREAD_SUPERTYPES.get(base, ())}
        assert modelled - {"Object"} <= reflection[0][name] <= modelled | listed, name


@needs_java
def test_a_model_has_no_method_that_the_real_class_lacks(reflection):
    types, classes = models()
    invented = []
    for name, cls in classes.items():
        real = {(m.name, m.parameters): m for m in reflection[1][name]}
        for method in (m for m in public_methods(cls) if (name, m.name) not in NARROWED):
            found = real.get(signature(method))
            result = name if method.name == "new" else erased(types.result(method))
            if found is None and is_recent(cls, method):
                continue
            if found is None or (found.result, found.is_static) != (result, method.is_static):
                invented.append((name, signature(method), found))
    assert not invented


@needs_java
def test_a_modelled_method_has_all_its_overloads(reflection):
    """So a call selects the method that the compiler selects."""
    lacking = []
    for name, cls in models()[1].items():
        own = {signature(method) for method in public_methods(cls) if (name, method.name) not in NARROWED}
        arities = {(method, len(parameters)) for method, parameters in own}
        rivals = {
            (m.name, m.parameters) for m in reflection[1][name] if (m.name, len(m.parameters)) in arities
        }
        lacking += [(name, rival) for rival in rivals - own]
    assert not lacking


@needs_java
def test_no_model_inherits_what_the_real_class_overrides(reflection):
    types, classes = models()
    inherited = [
        (name, real.name)
        for name, cls in classes.items()
        for real in reflection[1][name]
        if cls.is_concrete and real.owner != "Object"
        for method in types.methods(cls, real.name)
        if method.owner is types.object and signature(method)[1] == real.parameters
    ]
    assert not inherited


@needs_java
def test_what_a_subclass_inherits_is_modelled_or_listed(reflection):
    types, classes = models()
    unlisted = [
        (name, real.name)
        for name, cls in classes.items()
        for real in reflection[1][name]
        if "final" not in cls.modifiers and real.name != "new" and not (real.is_static and cls.is_interface)
        if not types.methods(cls, real.name) and not types.may_have_other_method(cls, real.name)
    ]
    assert not unlisted
