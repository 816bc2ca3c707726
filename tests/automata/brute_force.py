"""Random automata, regular models and monadic formulas against brute force.

    python tests/automata/brute_force.py FIRST-SEED COUNT

The oracles here use plain sets, and nothing of the library but the rules of its results. A word is a tree of
one branch to them. Boolean operations, reductions and inclusion are checked for all words and trees, by
running the automata side by side until no new combination of state sets turns up.
"""

import itertools
import random
import re
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

from heapwright import Options
from heapwright.analysis.inductive import NotInductive
from heapwright.automata import tree_reduction, tree_subsets, word_reduction, word_subsets
from heapwright.automata.tree import TreeAutomaton
from heapwright.automata.tree_transducer import TreeTransducer
from heapwright.automata.word import WordAutomaton, WordBuilder
from heapwright.automata.word_transducer import WordTransducer
from heapwright.budget import Budget, OutOfTime
from heapwright.pipelines import mona, rmc

BUDGET = Budget(1e9)
START = ("", 0)
LETTERS = [START, ("a", 1), ("b", 1)]
RANKED = [("a", 0), ("b", 0), ("a", 1), ("a", 2), ("b", 2)]
BINARY = [("a", 0), ("b", 0), ("a", 2), ("b", 2)]


class Plain(NamedTuple):
    rules: list  #: symbol, children, target
    finals: set

    def step(self, symbol, below):
        fitting = (rule for rule in self.rules if rule[0] == symbol and len(rule[1]) == len(below))
        return frozenset(q for _, children, q in fitting if all(map(frozenset.__contains__, below, children)))

    def run(self, tree):
        return self.step(tree[0], [self.run(child) for child in tree[1]])

    def accepts(self, tree):
        return bool(self.run(tree) & self.finals)

    def outputs(self, tree):
        """Of a transducer: what the tree may become, with the state that it then has."""
        found = set()
        for below in itertools.product(*map(self.outputs, tree[1])):
            states = tuple(state for _, state in below)
            for symbol, children, target in self.rules:
                if symbol[:1] == tree[0][:1] and children == states:
                    found.add(((symbol[1:], tuple(output for output, _ in below)), target))
        return found

    def image(self, tree):
        return {output for output, state in self.outputs(tree) if state in self.finals}


def plain(automaton):
    if isinstance(automaton, TreeAutomaton):
        return Plain(automaton.rules, set(automaton.finals))
    states = range(automaton.size)
    rules = [("", (), q) for q in states if automaton.initial >> q & 1]
    rules += [(symbol, (source,), target) for source, symbol, target in automaton.edges()]
    return Plain(rules, {q for q in states if automaton.finals >> q & 1})


def made(automaton, alphabet):
    if START not in alphabet:
        return TreeAutomaton(5, *automaton)
    builder = WordBuilder()
    for symbol, children, target in automaton.rules:
        if children:
            builder.add(children[0], symbol, target)
    return builder.build([q for _, children, q in automaton.rules if not children], automaton.finals)


def drawn(generator, alphabet, most=4):
    states = range(generator.randint(1, most))
    leaves = generator.choices([ranked for ranked in alphabet if not ranked[1]], k=generator.randint(1, 3))
    inner = [ranked for ranked in alphabet if ranked[1]]
    chosen = leaves + generator.choices(inner, k=generator.randint(len(states), 4 * len(states)))
    rules = [(s, tuple(generator.choices(states, k=arity)), generator.choice(states)) for s, arity in chosen]
    return Plain(rules, set(generator.choices(states, k=generator.randint(1, 2))))


def paired(alphabet):
    """A transducer's symbol is two letters: what it reads, and what it writes."""
    return [(s + t, arity) for s, arity in alphabet for t, other in alphabet if arity == other]


def with_pairs(automaton):
    return automaton._replace(rules=[(tuple(symbol), *rest) for symbol, *rest in automaton.rules])


@cache
def trees(alphabet, height):
    below = trees(alphabet, height - 1) if height > 1 else []
    return [(s, children) for s, arity in alphabet for children in itertools.product(below, repeat=arity)]


def as_tree(found):
    """A witness, which may be a word."""
    if len(found) == 2 and isinstance(found[1], tuple):
        return found
    return (found[-1], (as_tree(found[:-1]),)) if found else ("", ())


def verdicts(alphabet, *automata):
    """Every way in which the automata accept and reject one tree."""
    seen, tried = set(), set()
    while fresh := {(s, b) for s, arity in alphabet for b in itertools.product(seen, repeat=arity)} - tried:
        tried |= fresh
        for symbol, below in fresh:
            seen.add(tuple(a.step(symbol, [sets[n] for sets in below]) for n, a in enumerate(automata)))
    return {tuple(bool(states & a.finals) for states, a in zip(sets, automata, strict=True)) for sets in seen}


# Automata


def operations(generator, alphabet, subsets, reduction):
    first, second = (drawn(generator, alphabet, 5 if START in alphabet else 3) for _ in range(2))
    a, b = made(first, alphabet), made(second, alphabet)
    symbols = "ab" if START in alphabet else alphabet
    same = [
        a.trim(),
        subsets.determinise(a, BUDGET),
        subsets.minimise(a, BUDGET),
        reduction.reduce(a, BUDGET),
    ]
    results = [a.union(b), a.intersection(b, BUDGET), subsets.complement(a, symbols, BUDGET), *same]
    ways = verdicts(alphabet, first, second, *map(plain, results))
    for x, y, *got in ways:
        assert got == [x or y, x and y, not x, x, x, x, x], "a Boolean operation or a reduction"
    is_included = all(y for x, y, *_ in ways if x)
    assert subsets.included(a, b, BUDGET) == is_included, "inclusion"
    if not is_included:
        found = as_tree(subsets.counterexample(a, b, BUDGET))
        assert first.accepts(found) and not second.accepts(found), "the counterexample"
    assert a.is_empty() == (not any(x for x, *_ in ways)), "emptiness"
    assert a.is_empty() or first.accepts(as_tree(a.witness())), "the witness"
    return "included" if is_included else "not included"


def word_operations(generator, folder):
    return operations(generator, LETTERS, word_subsets, word_reduction)


def tree_operations(generator, folder):
    return operations(generator, RANKED, tree_subsets, tree_reduction)


def images(generator, folder):
    alphabet, height = generator.choice([(LETTERS, 6), (BINARY, 3)])
    source, first, second = (drawn(generator, s, 3) for s in (alphabet, paired(alphabet), paired(alphabet)))
    a, t, u = (made(given, alphabet) for given in (source, with_pairs(first), with_pairs(second)))
    t = WordTransducer(t) if isinstance(t, WordAutomaton) else TreeTransducer(t)
    relation = {tree: first.image(tree) for tree in trees(tuple(alphabet), height)}
    members = set(filter(source.accepts, relation))
    image = set().union(*map(relation.get, members))

    def language(automaton):
        return set(filter(plain(automaton).accepts, relation))

    assert language(t.image(a, BUDGET)) == image, "the image"
    assert language(t.domain()) == set(filter(relation.get, relation)), "the domain"
    assert language(t.sources(a, a, BUDGET)) == {x for x in members if relation[x] & members}, "the sources"
    if isinstance(t, WordTransducer):
        composed = t.then(WordTransducer(u), BUDGET).image(a, BUDGET)
        assert language(composed) == set().union(*map(second.image, image)), "the composition"
    return "not empty" if image else "empty"


# The regular engine


def block(title, automaton, on_trees):
    lines = [] if on_trees else ["init: start;"]
    rules = automaton.rules
    if not on_trees:  # The notation has one initial state, which here copies all the others.
        first = {target for _, children, target in rules if not children}
        lines += [f"start -> q{q} {'/'.join(s)};" for s, below, q in rules if below and below[0] in first]
    for symbol, children, target in rules:
        spelt, below = "/".join(symbol), ", ".join(f"q{child}" for child in children)
        if on_trees:
            lines.append(f"{spelt}{f'({below})' if below else ''} -> q{target};")
        elif children:
            lines.append(f"{below} -> q{target} {spelt};")
    finals = [f"q{state}" for state in automaton.finals]
    finals += ["start"] * (not on_trees and automaton.accepts(("", ())))
    return f"{title} {{ {' '.join(lines)} accepting: {', '.join(finals)}; }}\n"


def productive(generator, alphabet):
    """The reader refuses a state that no rule leads to."""
    while True:
        automaton = drawn(generator, alphabet, 3)
        used = automaton.finals.union(*(children for _, children, _ in automaton.rules))
        if used <= {target for _, _, target in automaton.rules}:
            return automaton


def parsed(spelt, on_trees):
    if not on_trees:
        return as_tree(tuple(re.findall(r"\b[ab]\b", spelt)))
    return eval(re.sub(r"\b([ab])(?!\()", r"\1()", spelt), {s: lambda *c, s=s: (s, c) for s in "ab"})


def regular_model(generator, folder):
    """Steps keep the shape, so a search among small configurations misses no run that starts there."""
    on_trees = generator.random() < 0.4
    alphabet, height = (BINARY, 3) if on_trees else (LETTERS, 7)
    small = trees(tuple(alphabet), height)
    for _ in range(10):  # A model that is bad at once tests little.
        initial, bad = productive(generator, alphabet), productive(generator, alphabet)
        if (True, True) not in verdicts(alphabet, initial, bad):
            break
    steps = [productive(generator, paired(alphabet)) for _ in range(generator.randint(1, 2))]
    blocks = [("Initial", initial), *((f"Transition t{n}", t) for n, t in enumerate(steps)), ("Bad", bad)]
    path = folder / "model.rmc"
    path.write_text("trees;\n" * on_trees + "".join(block(*named, on_trees) for named in blocks))
    options = Options(abstraction=generator.choice(["", "height", "predicate"]))
    result = rmc.check(str(path), options, Budget(2))
    if result.verdict == "refuted":
        trace = [step.text.split(": ") for step in result.findings[0].trace]
        run = [parsed(spelt, on_trees) for _, spelt in trace]
        assert initial.accepts(run[0]) and bad.accepts(run[-1]), "the ends of the trace"
        for (name, _), before, after in zip(trace[1:], run, run[1:], strict=False):
            assert after in steps[int(name[1:])].image(before), "a step of the trace"
    else:
        reached = list(filter(initial.accepts, small))
        for tree in reached:
            reached += set().union(*(step.image(tree) for step in steps)).difference(reached)
        assert not any(map(bad.accepts, reached)), "an unsafe model is proved"
    return result.verdict


# The monadic engine

#: Each as MONA's text and as Python's. A position in a tree is its path from the root.
ATOMS = [("{p} in {s}", "{p} in {s}"), ("{p} = {q}", "{p} == {q}"), ("{s} sub {t}", "{s} <= {t}")]
ATOMS += [("{s} \\ {t} = {{{p}}}", "{s} - {t} == {{{p}}}"), ("empty({s} inter {t})", "not {s} & {t}")]
ON_WORDS = [
    ("{p} < {q}", "{p} < {q}"),
    ("{p} + 1 = {q}", "{p} + 1 == {q}"),
    ("{p} - 1 in {s}", "max({p} - 1, 0) in {s}"),
    ("{p} = max {s}", "{p} == max({s}, default=0)"),
    ("{p} <= min {s}", "{p} <= min({s}, default=0)"),
    ("{s} + 1 sub {t}", "all(n + 1 in {t} for n in {s})"),
]
ON_TREES = [
    ("{p} <= {q}", "{q}.startswith({p})"),
    ("{p}.0 = {q}", "{p} + '0' == {q}"),
    ("{p}.1 in {s}", "{p} + '1' in {s}"),
    ("{p}^ in {s}", "{p}[:-1] in {s}"),
    ("{p} = root", "{p} == ''"),
]
CONNECTIVES = [("&", "and"), ("|", "or"), ("<=>", "=="), ("=>", "<="), ("& ~", "and not")]


def formula(generator, depth, places, sets, on_trees):
    """Sets range over subsets. On words a position is unbounded: past the others, far ones are all alike."""
    if depth == 0:
        names = dict(zip("pqst", generator.choices(places, k=2) + generator.choices(sets, k=2), strict=True))
        atom = generator.choice(ATOMS + (ON_TREES if on_trees else ON_WORDS))
        return tuple(f"({spelling.format(**names)})" for spelling in atom)
    kind, name, bound = generator.randrange(5), f"v{depth}", generator.choice(sets)
    inner = places + [name, name] * (kind < 2), sets + [name, name] * (kind == 2)
    text, code = formula(generator, depth - 1, *inner, on_trees)
    if kind > 2:
        other = formula(generator, generator.randrange(depth), places, sets, on_trees)
        operator, python = generator.choice(CONNECTIVES)
        return f"({text} {operator} {other[0]})", f"({code} {python} {other[1]})"
    word, python, glue = generator.choice([("ex", "any", "&"), ("all", "all", "=>")])
    guard, values = f"{name} in {bound} {glue}", bound
    if kind == 2:
        guard, values = f"{name} sub {bound} {glue}", f"subsets({bound})"
    elif kind == 1 and not on_trees:
        guard, values = "", f"range(max({', '.join(places)}, *X, *Y) + {2 << depth})"
    return f"({word}{1 + kind // 2} {name}: {guard} {text})", f"{python}({code} for {name} in {values})"


def subsets(members):
    return [
        set(chosen) for size in range(len(members) + 1) for chosen in itertools.combinations(members, size)
    ]


def monadic_formula(generator, folder):
    on_trees = generator.random() < 0.4
    text, code = formula(generator, generator.randint(2, 3), ["x", "y"], ["X", "Y"], on_trees)
    pool = ["", "0", "1", "00", "01", "10"] if on_trees else range(5)
    values = {name: generator.choice(pool) for name in "xy"}
    values |= {name: set(generator.sample(pool, generator.randrange(4))) for name in "XY"}
    path = folder / "formula.mona"

    def spelt(value):
        if isinstance(value, set):
            return f"{{{','.join(map(spelt, sorted(value)))}}}"
        return f"root.{value}".rstrip(".") if on_trees else str(value)

    def decide(claim):
        path.write_text(f"{'ws2s' if on_trees else 'ws1s'}; var1 x, y; var2 X, Y; {claim};")
        return mona.check(str(path), Options(), BUDGET)

    holds = eval(code, {"subsets": subsets} | values)
    pinned = " & ".join(f"{name} = {spelt(value)}" for name, value in values.items())
    assert (decide(f"{pinned} => {text}").verdict == "proved") == holds, "the value of a formula"
    result = decide(text)
    assert holds or result.verdict == "refuted", "a false formula is proved"
    for note in result.findings[0].notes[1:5] if result.findings else ():
        name, value = note.strip().split(" = ")
        members = re.findall(r"root\.?([01]*)", value) if on_trees else map(int, re.findall(r"\d+", value))
        values[name] = set(members) if name.isupper() else next(iter(members))
    assert eval(code, {"subsets": subsets} | values) == (not result.findings), "the counterexample"
    return result.verdict


CASES = [word_operations, tree_operations, images, regular_model, monadic_formula]


def examine(case, seeds, folder):
    """How often each outcome came. One that begins with WRONG names its seed."""
    tally = Counter()
    for seed in seeds:
        try:
            tally[case(random.Random(seed), folder)] += 1
        except OutOfTime:
            tally["out of time"] += 1
        except (AssertionError, NotInductive) as error:
            tally[f"WRONG on seed {seed}: {error}"] += 1
    return tally


def main(first, count):
    total = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            tally = examine(case, range(first, first + count // len(CASES)), Path(folder))
            print(f"{case.__name__}: {', '.join(f'{n} {what}' for what, n in tally.items())}", flush=True)
            total += tally
    wrong = sum(number for what, number in total.items() if what.startswith("WRONG"))
    print(f"{total.total()} cases, {wrong} wrong")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2])))
