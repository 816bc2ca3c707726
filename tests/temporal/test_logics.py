import random
from itertools import pairwise

from heapwright.budget import Budget
from heapwright.temporal import ctl, ltl
from heapwright.temporal.formulas import apply, atom, is_ctl, is_ltl
from heapwright.temporal.spaces import Run, Space

P, Q = atom("p"), atom("q")


def space_of(successors, labels):
    return Space([0], successors, lambda name, state: None if "?" in labels[state] else name in labels[state])


def random_space(chance):
    successors = [chance.sample(range(4), chance.randint(0, 2)) for _ in range(4)]
    return space_of(successors, chance.choices(["", "p", "q", "pq"], k=4))


def random_formula(chance, depth):
    if not depth:
        return chance.choice([P, Q])
    operator = chance.choice(["!", "X", "F", "G", "&", "|", "->", "<->", "U", "W", "R", "M"])
    return apply(
        operator, *(random_formula(chance, depth - 1) for _ in range(1 if operator in "!XFG" else 2))
    )


def satisfies(space, run, formula, at=0):
    """LTL's definition, on a lasso."""
    states = run.prefix + run.cycle
    future = [*range(at, len(states)), *range(len(run.prefix), len(states))]
    operator, operands, name = formula
    if operator == "atom":
        return space.holds(name, states[at])
    if operator == "X":
        return satisfies(space, run, operands[0], future[1])
    places = future if operator.isalpha() else [at]
    a, b = ([satisfies(space, run, operands[n], i) for i in places] for n in (0, -1))
    until = any(b[i] and all(a[:i]) for i in range(len(a)))
    strong = any(a[i] and all(b[: i + 1]) for i in range(len(a)))
    simple = {"!": not a[0], "&": a[0] and b[0], "|": a[0] or b[0], "->": a[0] <= b[0], "<->": a[0] == b[0]}
    paths = {"F": any(a), "G": all(a), "U": until, "W": until or all(a), "M": strong, "R": strong or all(b)}
    return (simple | paths)[operator]


def lassos(space, path=(0,)):
    for state in space.after(path[-1]):
        if state in path:
            yield Run(path[: path.index(state)], path[path.index(state) :])
        else:
            yield from lassos(space, (*path, state))


def is_run(space, run):
    states = run.prefix + run.cycle + run.cycle[:1]
    return states[0] == 0 and all(t in space.after(s) for s, t in pairwise(states))


def test_ltl_agrees_with_its_definition():
    chance, refuted = random.Random(1), 0
    for _ in range(500):
        space, formula = random_space(chance), random_formula(chance, chance.randint(1, 3))
        run = ltl.counterexample(space, formula, Budget(60))
        if run is None:
            assert all(satisfies(space, lasso, formula) for lasso in lassos(space))
            continue
        refuted += 1
        assert is_run(space, run)
        for lasso in [run] if run.cycle else lassos(space, run.prefix[-1:]):
            whole = lasso if run.cycle else Run(run.prefix[:-1] + lasso.prefix, lasso.cycle)
            assert not satisfies(space, whole, formula)
    assert 100 < refuted < 400


def test_ctl_agrees_with_ltl_on_one_operator():
    chance = random.Random(2)
    for _ in range(500):
        space, operator = random_space(chance), chance.choice("XFGUWRM")
        path = apply(operator, *([P] if operator in "XFG" else [P, Q]))
        run = ctl.counterexample(space, apply("A", path), Budget(60))
        assert (run is None) == (ltl.counterexample(space, path, Budget(60)) is None)
        assert run is None or is_run(space, run)
        exists = ctl.counterexample(space, apply("E", path), Budget(60)) is None
        assert exists == (ltl.counterexample(space, apply("!", path), Budget(60)) is not None)


def test_a_run_that_ends_stutters():
    space = space_of([[1], []], ["", "p"])
    assert ltl.counterexample(space, apply("F", apply("G", P)), Budget(60)) is None
    assert ltl.counterexample(space, apply("F", Q), Budget(60)) == Run((0,), (1,))


def test_a_nested_ctl_counterexample_goes_on_into_a_cycle():
    space = space_of([[1], [2, 3], [1], []], ["", "p", "", "q"])
    formula = apply("A", apply("G", apply("->", P, apply("A", apply("F", Q)))))
    assert is_ctl(formula) and not is_ltl(formula)
    assert ctl.counterexample(space, formula, Budget(60)) == Run((0,), (1, 2))


def test_an_open_atom_confirms_nothing():
    space = space_of([[]], ["?"])
    for logic in (ltl, ctl):
        assert logic.counterexample(space, P, Budget(60))
        assert logic.counterexample(space, apply("!", P), Budget(60))
