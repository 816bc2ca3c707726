"""The compiled operations against their definitions, on random formulas and structures."""

import random
from itertools import product

import pytest

from heapwright.budget import Budget
from heapwright.engines.tvl.abstraction import Abstraction
from heapwright.engines.tvl.coerce import Coercer
from heapwright.engines.tvl.compiler import Compiler
from heapwright.engines.tvl.differencing import complete
from heapwright.engines.tvl.focus import Focus
from heapwright.engines.tvl.rules import rules_of
from heapwright.engines.tvl.structure import Vocabulary
from heapwright.engines.tvl.transformer import Updater
from heapwright.forms import kleene as k
from heapwright.forms.three_valued import Predicate, Update

CORE = [Predicate("z", ()), Predicate("p", ("a",)), Predicate("q", ("a",)), Predicate("r", ("a", "b"))]
NUMBER = {k.FALSE: 0, k.HALF: 0.5, k.TRUE: 1}
VALUE = {number: value for value, number in NUMBER.items()}


def formula(rng, scope, depth):
    """A random formula whose free variables are in `scope`."""
    pick = rng.choice
    kind = pick(["atom", "not", "and", "or", "exists", "exists", "closure"] if depth else ["atom"])
    if kind == "atom":
        name, arity = (
            pick([("z", 0), ("p", 1), ("q", 1), ("r", 2), ("r", 2), (k.EQUAL, 2)]) if scope else ("z", 0)
        )
        return k.atom(name, *[pick(scope) for _ in range(arity)])
    if kind == "not":
        return k.negate(formula(rng, scope, depth))
    if kind in ("and", "or"):
        return k.connect(kind, [formula(rng, scope, depth - 1) for _ in range(pick([2, 3]))])
    bound = rng.sample("abcd", 2)
    if kind == "closure" and scope:
        return k.closure(
            (pick(scope), pick(scope)), tuple(bound), formula(rng, scope + bound, min(depth - 1, 1))
        )
    bound = bound[: pick([1, 2])]
    return k.exists(bound, formula(rng, scope + bound, depth - 1))


def meaning(f, value, size, at):
    """Kleene's semantics, as in the textbook."""

    def part(names=(), nodes=(), index=0):
        return meaning(f.parts[index], value, size, {**at, **dict(zip(names, nodes, strict=True))})

    if f.kind == k.CONSTANT:
        return NUMBER[f]
    if f.kind == k.ATOM:
        return value(f.name, *[at[name] for name in f.variables])
    if f.kind == k.NOT:
        return 1 - part()
    if f.kind in (k.AND, k.OR):
        return (min if f.kind == k.AND else max)(part(index=i) for i in range(len(f.parts)))
    if f.kind == k.EXISTS:
        return max((part(f.variables, n) for n in product(range(size), repeat=len(f.variables))), default=0)
    reach = {pair: part(f.variables[2:], pair) for pair in product(range(size), repeat=2)}
    for middle, a, b in product(range(size), repeat=3):
        reach[a, b] = max(reach[a, b], min(reach[a, middle], reach[middle, b]))
    return reach[at[f.variables[0]], at[f.variables[1]]]


def tuples(size, variables):
    return product(range(size), repeat=len(variables))


def structure(rng, vocabulary, size, values):
    """Random core predicates, and the instrumentation that they imply."""
    result = vocabulary.empty()
    for _ in range(size):
        result = vocabulary.extend(result)
    for predicate in CORE:
        for nodes in tuples(size, predicate.parameters):
            vocabulary.assign(result, predicate.name, nodes, rng.choice(values))
    for predicate in vocabulary.predicates:
        for nodes in tuples(size, predicate.parameters) if predicate.definition else ():
            at = dict(zip(predicate.parameters, nodes, strict=True))
            number = meaning(predicate.definition, reader(vocabulary, result), size, at)
            vocabulary.assign(result, predicate.name, nodes, VALUE[number])
    return result


def reader(vocabulary, structure):
    return lambda name, *nodes: NUMBER[vocabulary.value(structure, name, *nodes)]


def embeds(vocabulary, concrete, abstract):
    """Whether some map of individuals to nodes keeps every definite value."""
    for places in product(range(abstract.size), repeat=concrete.size):
        merged = vocabulary.renumber(concrete, places, abstract.size)
        is_onto = all(
            n in places or not abstract.facts[vocabulary.present] >> n & 1 for n in range(abstract.size)
        )
        if is_onto and abstract.join(merged) is None:
            return True
    return False


@pytest.mark.parametrize("seed", range(4))
def test_a_compiled_formula_has_kleenes_value(seed):
    rng, vocabulary = random.Random(seed), Vocabulary(CORE, 8, False)
    compiler = Compiler(vocabulary)
    for _ in range(120):
        axes, size = tuple(rng.sample("ab", rng.randrange(3))), rng.randint(1, 3)
        f, s = formula(rng, [*axes, "c"], 3), structure(rng, vocabulary, size, list(NUMBER))
        vocabulary.assign(s, k.EQUAL, (0, 0), k.HALF)
        sides = compiler.functions([(compiler.surely(f), axes), (compiler.possibly(f), axes)], ("c",))
        surely, possibly = sides(s.facts, vocabulary.relations.masks[size], size - 1)
        for nodes in tuples(size, axes):
            at, bit = {"c": size - 1, **dict(zip(axes, nodes, strict=True))}, vocabulary.bit(nodes)
            assert (bool(surely & bit) + bool(possibly & bit)) / 2 == meaning(
                f, reader(vocabulary, s), size, at
            ), f


def test_differencing_agrees_with_evaluating_the_definition_afresh():
    rng, ends = random.Random(1), ("a", "b")
    closures = [k.path("r", *ends), k.path("r", "b", "a"), k.either(k.equal(*ends), k.path("r", *ends))]
    for turn in range(150):
        definition = closures[turn % 3] if turn % 2 else formula(rng, list(ends), 2)
        predicates = [*CORE, Predicate("i", ends, (), definition)]
        vocabulary = Vocabulary(predicates, 8, False)
        before = structure(rng, vocabulary, 3, [k.FALSE, k.FALSE, k.TRUE])
        given = {
            p.name: Update(p.parameters, formula(rng, list(p.parameters), 1)) for p in rng.sample(CORE, 2)
        }
        compiler, updates = Compiler(vocabulary), complete({p.name: p for p in predicates}, given)
        after = reader(vocabulary, Updater(compiler, Coercer(compiler, []), updates, ()).apply(before)[0])
        for a, b in tuples(3, ends):
            assert after("i", a, b) == meaning(definition, after, 3, {"a": a, "b": b}), (definition, given)


@pytest.mark.parametrize("optional", [False, True])
def test_blur_focus_and_coerce_lose_no_concrete_structure(optional):
    rng = random.Random(2)
    for _ in range(60):
        defined = Predicate("i", ("a",), (), formula(rng, ["a"], 2), abstracts=False)
        core = [p._replace(abstracts=p.name == "p") for p in CORE]
        vocabulary = Vocabulary([*core, defined], 16, optional)
        compiler = Compiler(vocabulary)
        coercer = Coercer(compiler, rules_of(defined))
        concrete = structure(rng, vocabulary, 3, [k.FALSE, k.TRUE])
        abstract = Abstraction(vocabulary, "part").blur(concrete)[2].copy()
        if optional:
            abstract = vocabulary.extend(abstract)
            abstract.facts[vocabulary.present] = 0
        assert coercer.coerce(abstract, coercer.everything)
        cases = Focus(compiler, coercer, [k.atom("q", "a")]).apply(abstract, Budget(60))
        assert any(embeds(vocabulary, concrete, case) for case in cases), defined
        assert all(
            vocabulary.value(case, "q", node) is not k.HALF for case in cases for node in range(case.size)
        )
