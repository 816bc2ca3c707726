"""Random loops and recursions, whose termination a search through their states decides for small inputs.

    python tests/soundness/termination_harness.py FIRST LAST

Half of the programs return at once for any larger input, so for those the search is exact. For the others it
can only expose a wrong proof. Integers are unbounded, as under SV-COMP's property.
"""

import random
import sys
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

from heapwright.budget import Budget
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.pipelines.heap import check_program

PROPERTY = "CHECK( init(main()), LTL(F end) )\n"
SMALL = range(-3, 4)
LONGEST_RUN, MOST_STATES = 1500, 20_000
HEAD = """void *malloc(__SIZE_TYPE__); int __VERIFIER_nondet_int(void);
#define ANY __VERIFIER_nondet_int()
struct node { struct node *next; } *head, *last, *p;
void push(void) { struct node *n = malloc(sizeof *n); n->next = head; if (!head) last = n; head = n; }
int a[20], k;
"""
#: Each command and test in C, and in Python, where the list is its length `n`, and `p` is a distance to NULL.
LIST_COMMANDS = [
    ("push();", "n += 1"),
    ("p = head;", "p = n"),
    ("if (p) p = p->next;", "p = (p - 1 or ring) if p else 0"),
    ("if (p) p = p->next;", "p = (p - 1 or ring) if p else 0"),
    ("if (last) last->next = head;", "ring = n"),
]
LIST_TESTS = [("p", "p"), ("p", "p"), ("p != last", "p != min(n, 1)")]


class Program:
    """`code` has for each place a Python statement or test, and the places that follow it."""

    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        self.kind = rng.choice(["numbers", "numbers", "list", "array", "recursion"])
        self.is_exact = rng.random() < 0.5
        self.names = ["x", "y", "a[k]", "a[0]"] if self.kind == "array" else ["x", "y", "z"]
        self.code = []
        guard = "if (x < -3 || x > 3 || y < -3 || y > 3 || z < -3 || z > 3) return 0;" * self.is_exact
        start = f"int x = ANY, y = ANY, z = ANY; {guard}"
        if self.kind == "list":
            start += "for (int i = 0; i < z; i++) push(); p = head;"
        if self.kind == "array":
            start += "if (z < 0 || z > 1) return 0; k = z; a[0] = x; a[k] = y;"
        end = self._emit("end", None)
        if self.kind == "recursion":
            test, (body, first) = self._test(), self._block(1, self._emit("pass", len(self.code) + 1, True))
            self.start = self.code[end + 1][1] = self._emit(test[1], first, end)
            function = f"void f(int x, int y, int z) {{ if ({test[0]}) {{ {body} f(x, y, z); }} }}\n"
            self.text = f"{HEAD}{function}int main(void) {{ {start} f(x, y, z); }}\n"
        else:
            body, self.start = self._loop(0, end)
            self.text = f"{HEAD}int main(void) {{ {start}\n{body}\n}}\n"

    def _emit(self, text, next, otherwise=None):
        is_test = otherwise is not None and otherwise is not True
        compiled = text if text in ("end", "ANY") else compile(text, "", "eval" if is_test else "exec")
        self.code.append([compiled, next, otherwise if is_test else None])
        return len(self.code) - 1

    def _sum(self):
        rng = self.random
        return rng.choice([*self.names, "0", "0", "1", "2", "-1", " + ".join(rng.sample(self.names, 2))])

    def _test(self):
        rng = self.random
        if self.kind == "list" and rng.random() < 0.6:
            return rng.choice(LIST_TESTS)
        text = f"{rng.choice(self.names)} {rng.choice(['>', '>', '>=', '<', '<', '!='])} {self._sum()}"
        if rng.random() < 0.25:
            other = self._test()
            return f"{text} && {other[0]}", f"{text} and {other[1]}"
        return text, text

    def _command(self):
        rng = self.random
        if self.kind == "list" and rng.random() < 0.7:
            return rng.choice(LIST_COMMANDS)
        name = rng.choice(self.names)
        value = rng.choice([f"{name} - 1"] * 4 + [f"{name} + 1"] * 2 + [f"{name} - ({self._sum()})"])
        value = rng.choice([value] * 8 + [self._sum(), f"2 * {name}", f"-{name}"])
        return f"{name} = {value};", f"{name} = {value}"

    def _loop(self, depth, next):
        test = self._test()
        head = self._emit(test[1], None, next)
        body, self.code[head][1] = self._block(depth + 1, head)
        return f"while ({test[0]}) {{ {body} }}", head

    def _block(self, depth, next):
        texts = []
        for _ in range(self.random.randint(1, 3 if depth < 2 else 2)):
            choice = self.random.random() if depth < 3 else 1
            if choice < 0.12:
                text, next = self._loop(depth, next)
            elif choice < 0.35:
                test = ("ANY", "ANY") if choice < 0.2 else self._test()
                (one, first), (other, second) = self._block(depth + 1, next), self._block(depth + 1, next)
                text = f"if ({test[0]}) {{ {one} }} else {{ {other} }}"
                next = self._emit(test[1], first, second)
            else:
                text, python = self._command()
                next = self._emit(python, next)
            texts.append(text)
        return " ".join(reversed(texts)), next

    def _successors(self, state):
        place, *values = state
        action, next, otherwise = self.code[place]
        if isinstance(action, str):
            return [(each, *values) for each in (next, otherwise) if action == "ANY"]
        scope = dict(zip(("x", "y", "z", "n", "p", "ring", "k", "a"), values, strict=True))
        scope["a"] = list(scope["a"])
        if otherwise is not None:
            return [(next if eval(action, {}, scope) else otherwise, *values)]
        exec(action, {}, scope)
        return [(next, *(scope | {"a": tuple(scope["a"])}).values())]

    def truth(self):
        """`cycles`, `ends`, or `runs on` if some run is too long to follow."""
        done, is_long = set(), False
        for x, y, z in product(SMALL, SMALL, range(2) if self.kind == "array" else SMALL):
            length = max(z, 0) * (self.kind == "list")
            first = (
                self.start,
                x,
                y,
                z,
                length,
                length,
                0,
                z * (self.kind == "array"),
                (x, y) if z else (y, 0),
            )
            path = {first: iter(self._successors(first))}
            while path and not is_long:
                state = next(path[next(reversed(path))], None)
                if state in path:
                    return "cycles"
                if state is None:
                    done.add(path.popitem()[0])
                elif state not in done:
                    path[state] = iter(self._successors(state))
                is_long = len(path) > LONGEST_RUN
                if len(done) > MOST_STATES:
                    return "undecided"
        return "runs on" if is_long else "ends"


def judge(seed, folder, seconds=0.5):
    """The truth, the verdict, and whether that is wrong. Every other program goes to `sl` alone."""
    program, source, property = Program(seed), Path(folder, f"p{seed}.c"), Path(folder, "termination.prp")
    source.write_text(program.text)
    property.write_text(PROPERTY)
    options = Options(property=str(property), language="c", engine="sl" if seed % 2 else "auto")
    verdict = check_program(read(str(source), options), options, Budget(seconds)).verdict
    truth = program.truth() if verdict != "unknown" else "not asked"
    is_false_alarm = verdict == "refuted" and truth == "ends" and program.is_exact
    return truth, verdict, is_false_alarm or (verdict == "proved" and truth in ("cycles", "runs on"))


def main(first, last):
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, last):
            truth, verdict, is_wrong = judge(seed, folder)
            counts[verdict, truth] += 1
            if is_wrong:
                print(f"seed {seed}: {verdict}, but it {truth}\n{Program(seed).text}", flush=True)
    print(", ".join(f"{count} {verdict} ({truth})" for (verdict, truth), count in sorted(counts.items())))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
