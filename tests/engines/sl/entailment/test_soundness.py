"""The prover and the model checker against brute force, on random definitions and formulas."""

from collections import Counter
from itertools import count, pairwise, permutations, product
from random import Random

import pytest

from heapwright.budget import Budget, OutOfSteps
from heapwright.engines.sl.entailment.models import Model, satisfies
from heapwright.engines.sl.entailment.prover import Prover
from heapwright.engines.sl.entailment.search import Search
from heapwright.forms.separation import NIL, Cell, Definition, Instance, SymbolicHeap

VARIABLES = ("x", "y", "z")
CELLS = 4
NUMBERS = count()


def cell(address, target):
    return Cell(address, "node", (("next", target),))


def pairs(random, terms, chance):
    return tuple(tuple(random.sample(terms, 2)) for _ in range(2) if random.random() < chance)


def random_case(random, recursive):
    """Mostly the cases of some list, so that many entailments hold; a recursive case has a cell."""
    terms = ["a", "b", "u", NIL]

    def usually(term):
        return term if random.random() < 0.88 else random.choice(terms)

    distinct = (("a", "b"),) if random.random() < 0.3 else pairs(random, terms, 0.1)
    if not recursive:
        if random.random() < 0.65:
            return SymbolicHeap(equal=(("a", usually("b")),), existentials=("u",))
        return SymbolicHeap((cell(usually("a"), usually("b")),), distinct=distinct, existentials=("u",))
    step, rest = random.choice([(("a", "u"), ("u", "b"))] * 2 + [(("u", "b"), ("a", "u"))])
    instances = [Instance(random.choice("PQ"), tuple(map(usually, rest)))]
    if random.random() < 0.1:
        instances.append(Instance(random.choice("PQ"), tuple(random.choices(terms, k=2))))
    return SymbolicHeap((cell(*map(usually, step)),), tuple(instances), (), distinct, ("u",))


def random_definitions(random):
    kinds = [[False, True]] * 4 + [[False, True, True], [True]]
    return [
        Definition(n, ("a", "b"), tuple(random_case(random, r) for r in random.choice(kinds))) for n in "PQ"
    ]


def random_heap(random, path, existentials=()):
    terms = [*VARIABLES, NIL, *existentials]
    cells, instances = [], []
    for link in pairwise(path):
        link = tuple(term if random.random() < 0.93 else random.choice(terms) for term in link)
        if random.random() < 0.2:
            cells.append(cell(*link))
        else:
            instances.append(Instance(random.choice("PQ"), link))
    pure = pairs(random, terms, 0.03), pairs(random, terms, 0.1)
    return SymbolicHeap(tuple(cells), tuple(instances), *pure, existentials)


def random_question(random):
    path = ["x", "y", "z", NIL][: random.randint(2, 4)]
    if random.random() < 0.1:
        path[-1] = "x"
    right = []
    for _ in range(random.choice([1, 1, 1, 2])):
        middle = random.choice([[], [], [], ["y"], ["e"]])
        right.append(random_heap(random, [path[0], *middle, path[-1]], ("e",) if "e" in middle else ()))
    return random_definitions(random), random_heap(random, path), right


def unfoldings(heap, definitions, most):
    if len(heap.cells) > most:
        return
    if not heap.instances:
        yield heap
        return
    name, arguments = heap.instances[0]
    for case in next(d for d in definitions if d.name == name).cases:
        to = {"a": arguments[0], "b": arguments[1], "u": f"u{next(NUMBERS)}", NIL: NIL}
        inner = SymbolicHeap(
            tuple(cell(to[c.address], to[c.fields[0][1]]) for c in case.cells),
            tuple(Instance(i.predicate, tuple(to[t] for t in i.arguments)) for i in case.instances),
            tuple((to[a], to[b]) for a, b in case.equal),
            tuple((to[a], to[b]) for a, b in case.distinct),
            (to["u"],),
        )
        yield from unfoldings(heap._replace(instances=heap.instances[1:]).star(inner), definitions, most)


def valuations(heap, terms, value):
    """Every way, up to renaming of new locations, to give values to the terms that meets the pure part."""
    if any(a in value and b in value and value[a] != value[b] for a, b in heap.equal):
        return
    if any(a in value and b in value and value[a] == value[b] for a, b in heap.distinct):
        return
    addresses = [NIL, *(value[c.address] for c in heap.cells if c.address in value)]
    if len(set(addresses)) < len(addresses):
        return
    term = next((term for term in terms if term not in value), None)
    if term is None:
        yield value
        return
    used = list(dict.fromkeys(value.values()))
    for location in [*used, f"@new{next(NUMBERS)}"]:
        yield from valuations(heap, terms, value | {term: location})


def mentioned(flat):
    return flat._replace(existentials=()).free_variables()


def small_models(heap, definitions):
    for flat in unfoldings(heap, definitions, CELLS):
        for value in valuations(flat, [*VARIABLES, *mentioned(flat)], {NIL: NIL}):
            cells = tuple(cell(value[c.address], value[c.fields[0][1]]) for c in flat.cells)
            yield Model({variable: value[variable] for variable in VARIABLES}, cells)


def holds(model, heap, definitions):
    for flat in unfoldings(heap, definitions, len(model.heap)):
        for cells in permutations(model.heap) if len(flat.cells) == len(model.heap) else ():
            value = {NIL: NIL, **model.stack}
            links = [
                link
                for ours, theirs in zip(flat.cells, cells, strict=True)
                for link in ((ours.address, theirs.address), (ours.fields[0][1], theirs.fields[0][1]))
            ]
            fits = all(value.setdefault(term, location) == location for term, location in links)
            if fits and next(valuations(flat, mentioned(flat), value), None):
                return True
    return False


def check_entailment(seed):
    definitions, left, right = random_question(Random(seed))
    try:
        answer = Prover(definitions).entails(left, right, Budget(600, 20_000))
    except OutOfSteps:
        return "unknown"
    assert answer.explain()
    if answer.status == "invalid" and len(answer.model.heap) <= 5:
        assert holds(answer.model, left, definitions), seed
        assert not any(holds(answer.model, heap, definitions) for heap in right), seed
    if answer.status == "valid":
        for model in small_models(left, definitions):
            assert any(holds(model, heap, definitions) for heap in right), (seed, model)
    return answer.status


def check_frames(seed):
    definitions, left, (right, *_) = random_question(Random(seed))
    left = left.star(random_heap(Random(-seed), ["z", NIL]))
    try:
        answer = Prover(definitions).infer_frame(left, right, Budget(600, 20_000))
    except OutOfSteps:
        return "unknown"
    if answer.status == "valid":
        for model in small_models(left, definitions):
            assert any(holds(model, right.star(frame), definitions) for frame in answer.frames), (seed, model)
    return answer.status


@pytest.mark.parametrize(("check", "seeds"), [(check_entailment, 250), (check_frames, 60)])
def test_answers_agree_with_brute_force(check, seeds):
    statuses = Counter(map(check, range(seeds)))
    assert statuses["valid"] > seeds / 10
    assert statuses["invalid"] > seeds / 10
    assert statuses["unknown"] < seeds / 10


def test_proofs_are_sound_when_no_counter_model_forestalls_them(monkeypatch):
    monkeypatch.setattr(Search, "look_for_countermodel", lambda *_: None)
    assert Counter(map(check_entailment, range(300, 400)))["valid"] > 20


def test_satisfiability_agrees_with_brute_force():
    found = Counter()
    for seed in range(300):
        definitions, left, right = random_question(Random(seed))
        heap = left.star(right[0]._replace(existentials=())) if "e" not in right[0].existentials else left
        model = Prover(definitions).model(heap, Budget(600))
        found[model is None] += 1
        if model is None:
            assert next(small_models(heap, definitions), None) is None, seed
        else:
            assert holds(model, heap, definitions), seed
    assert min(found[True], found[False]) > 20


def test_the_model_checker_agrees_with_brute_force():
    found = Counter()
    for seed in range(60):
        random = Random(seed)
        definitions, left, right = random_question(random)
        models = list(small_models(left, definitions))
        for model, heap in product(random.sample(models, min(10, len(models))), [left, *right]):
            expected = holds(model, heap, definitions)
            found[expected] += 1
            assert satisfies(model, heap, definitions, Budget(600)) == expected, seed
    assert min(found[True], found[False]) > 100
