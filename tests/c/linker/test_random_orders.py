"""Random expressions give exactly the results that trying every interleaving of their steps gives."""

import random

import pytest

from heapwright.budget import Budget
from heapwright.forms.commands import Return
from heapwright.semantics.replay import Replay
from heapwright.semantics.witness import Witness

#: Each is one step, on the globals `x` and `y`. It gives its value and their new ones.
STEPS = {
    "x": lambda x, y: (x, x, y),
    "y": lambda x, y: (y, x, y),
    "*p": lambda x, y: (y, x, y),
    "incx()": lambda x, y: (x, x + 1, y),
    "twice(&y)": lambda x, y: (0, x, 2 * y),
    "copy()": lambda x, y: (1, x, x),
    "three()": lambda x, y: (3, x, y),
}
SOURCE = """int x = 0, y = 1, *p = &y;
int incx(void) { return x++; } int twice(int *q) { *q *= 2; return 0; } int copy(void) { *p = x; return 1; }
int three(void) { return 3; } int put(int a, int b) { return y += a - b; }
int main(void) { int value = EXPRESSION; return value * 1000000 + x * 1000 + y; }"""
FORMS = {"-": "({} - {})", ",": "({}, {})", "&&": "({} && {})", "put": "put({}, {})"}


def expression(rng, leaves):
    if leaves == 1:
        return rng.choice(list(STEPS))
    left = rng.randrange(1, leaves)
    return rng.choice(["-", "-", "put", ",", "&&"]), expression(rng, left), expression(rng, leaves - left)


def text(tree):
    return tree if isinstance(tree, str) else FORMS[tree[0]].format(text(tree[1]), text(tree[2]))


def steps(tree, x, y):
    """Each way to take one step. A number is an expression that is done."""
    if isinstance(tree, str):
        yield STEPS[tree](x, y)
        return
    operator, left, right = tree
    if not isinstance(left, int):
        yield from (((operator, new, right), *state) for new, *state in steps(left, x, y))
    if operator == "&&" and left == 0:
        yield 0, x, y
    elif not isinstance(right, int) and (isinstance(left, int) or operator in ("-", "put")):
        yield from (((operator, left, new), *state) for new, *state in steps(right, x, y))
    elif isinstance(left, int) and operator == "put":
        yield y + left - right, x, y + left - right
    elif isinstance(left, int):
        yield {"-": left - right, ",": right, "&&": int(right != 0)}[operator], x, y


def allowed(tree):
    seen, waiting = set(), [(tree, 0, 1)]
    for state in waiting:
        new = set() if isinstance(state[0], int) else set(steps(*state)) - seen
        seen |= new
        waiting += new
    return {value * 1000000 + x * 1000 + y for value, x, y in seen if isinstance(value, int)}


def produced(program):
    results, waiting, main = set(), [()], program.functions["main"]
    for choices in waiting:
        run = Replay(program, Budget(120), Witness(choices))
        state = run.start()
        while len(state.frames) > 1 or not isinstance(last := main.code[state.frames[0].index], Return):
            assert run.step(state)
        results.add(run.evaluate(state, last.value))
        waiting += [(*run.inputs[:index], 1) for index in range(len(choices), len(run.inputs))]
    return results


@pytest.mark.parametrize("seed", range(4))
def test_all_orders_and_no_others(build, seed):
    rng = random.Random(seed)
    for _ in range(15):
        tree = expression(rng, rng.randrange(2, 7))
        program = build(SOURCE.replace("EXPRESSION", text(tree))).program()
        assert produced(program) == allowed(tree), text(tree)
