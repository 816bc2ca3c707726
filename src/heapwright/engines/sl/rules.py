# compiled: sl
"""Inductive predicates with one cell a rule, as the analysis infers them.

A rule says: the root is a cell with these contents, and separately from it each child is the root
of a further predicate. Its variables are 0 for the root, then the parameters, then existentials,
and all of them name different blocks. A parameter is *in* if its block lies outside, like the end
of a segment or a parent, and *out* if it lies inside, like the last cell of a doubly linked segment.

A grammar says which rules may come first, and which may stand for each child of each rule. Equal
rules are one, whatever their place, and that is the whole abstraction: it turns two neighbours of
the same kind into any number of them, and leaves only finitely many grammars.
Every rule uses each of its parameters, and real pointers lead from the root to every cell.
"""

from __future__ import annotations

from typing import Final, TypeAlias

from heapwright.analysis.stops import Unbounded
from heapwright.forms.types import Type
from heapwright.result import GaveUp
from heapwright.semantics.memory import TERMINATED, UNWRITTEN, ghost_kind

#: For each parameter, twice its role, plus 1 if it is out. The role is the least link that points to it.
Signature: TypeAlias = tuple[int, ...]
#: A pointer's key, the variable of its block, and its offset.
Link: TypeAlias = tuple[int, int, int]
#: A root, arguments, and their signature.
Child: TypeAlias = tuple[int, tuple[int, ...], Signature]
#: Of an element of an array: the keys of its pointers and its strings, or one of the three below.
Shape: TypeAlias = frozenset[int]
#: Successors, by `edge(rule, child)`.
Edges: TypeAlias = dict[int, frozenset[int]]

GHOST_ROLES: Final = 1 << 56
#: The sizes of blocks that have ended.
DEAD_HEAP: Final = -1
DEAD_STACK: Final = -2
DEAD_ELEMENT: Final = -3  #: its address may still lie in a live array
#: Less its stride, the size of an element of an array, which is no block of the program's.
IN_ARRAY: Final = -4
#: The datum of a pointer into the block that the element's segment has borrowed.
LENT: Final = "lent"
#: The site of the rule that stands for a child which is NULL.
_NO_CHILD: Final = "no child"
#: That of the rule for a share of a counted object.
_SHARE: Final = "share"
BLANK: Final[Shape] = frozenset([-1])
ZEROED: Final[Shape] = frozenset([-2])
_OTHER: Final[Shape] = frozenset([-3])
_OFFSET_BITS: Final = 12
_MOST_CHILDREN: Final = 64
_MANY_RULES: Final = 3
#: Work is charged when a state is folded, and thousands of joins may come between two folds.
_MOST_UNCHARGED: Final = 500_000


def role_of(key: int, offset: int) -> int:
    return (abs(key) << _OFFSET_BITS) + (offset & (1 << _OFFSET_BITS) - 1) + (GHOST_ROLES if key < 0 else 0)


def key_of_role(code: int) -> int:
    return code >> 1 + _OFFSET_BITS


def offset_of_role(code: int) -> int:
    return code >> 1 & (1 << _OFFSET_BITS) - 1


def is_real(code: int) -> bool:
    return code >> 1 < GHOST_ROLES


def edge(rule: int, child: int) -> int:
    return rule * _MOST_CHILDREN + child


def provided_by(child: Child) -> list[int]:
    """The variables of the blocks that lie inside a child."""
    root, arguments, signature = child
    return [root] + [argument for index, argument in enumerate(arguments) if signature[index] & 1]


class Content:
    """A cell without its pointers. `size` and each datum are as `data.describe` gives them."""

    def __init__(
        self,
        size: object,
        type: Type | None,
        is_alive: bool,
        fill: int,
        site: object,
        data: tuple[tuple[int, object], ...],
        orders: tuple[tuple[int, int, int], ...],
    ) -> None:
        self.size = size
        self.type = type
        self.is_alive = is_alive
        self.fill = fill
        self.site = site  #: where it was folded, if that is told apart
        self.data = data
        self.orders = orders  #: two keys, and how their numbers may compare
        self.is_element = isinstance(size, int) and size <= IN_ARRAY


class Rule:
    def __init__(
        self,
        id: int,
        content: Content,
        links: tuple[Link, ...],
        children: tuple[Child, ...],
        signature: Signature,
    ) -> None:
        self.id = id
        self.content = content
        self.links = links
        self.children = children
        self.signature = signature

    def kind(self) -> object:
        return (self.signature, self.content.type, self.content.size, self.content.site)

    def branches(self) -> bool:
        return len([child for child in self.children if child[2] == self.signature]) > 1

    def is_null(self) -> bool:
        return self.content.site is _NO_CHILD

    def shared_type(self) -> Type | None:
        return self.content.type if self.content.site is _SHARE else None

    def shape(self) -> Shape:
        content = self.content
        keys = [link[0] for link in self.links] + [key for key, datum in content.data if datum is LENT]
        if keys:
            return frozenset(keys + [-key for key, _ in content.data if ghost_kind(key) == TERMINATED])
        known = [datum for _, datum in content.data if datum is not None]
        if not known:
            return BLANK if content.fill else _OTHER if content.data else ZEROED
        return ZEROED if all(datum == 0 for datum in known) else _OTHER


class Grammar:
    """All of `first` have one signature, and `edges` holds just the rules that they reach."""

    def __init__(self, first: frozenset[int], edges: Edges, sample: Rule) -> None:
        self.first = first
        self.edges = edges
        self.signature = sample.signature
        self.size = sample.content.size
        self.shapes: frozenset[Shape] = frozenset()  #: those of the first rules, if they are of elements

    def rule_ids(self) -> list[int]:
        found = set(self.first)
        for successors in self.edges.values():
            found.update(successors)
        return sorted(found)


class Closed:
    """A rule, the names that its parameters stand for, and the place that each drafted child got."""

    def __init__(self, rule: Rule, arguments: tuple[int, ...], places: list[int]) -> None:
        self.rule = rule
        self.arguments = arguments
        self.places = places


class Rulebook:
    """Makes equal contents, rules and grammars the same object."""

    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self.work = 0  #: in steps, since it was last charged to a budget
        self.saturates = False
        self.has_saturated = False  #: and that has made a difference
        self.alike: dict[int, int] = {}  #: for the key of a link, another whose role it takes
        self._most_work = _MOST_UNCHARGED
        self._contents: dict[object, Content] = {}
        self._rules: dict[object, Rule] = {}
        self._grammars: dict[object, Grammar] = {}
        self._unions: dict[tuple[Grammar, Grammar], Grammar] = {}
        self._present: dict[Grammar, Grammar | None] = {}
        self._children: dict[tuple[Grammar, int], Grammar] = {}

    def take_work(self) -> int:
        work, self.work, self._most_work = self.work, 0, _MOST_UNCHARGED
        return work

    def content(self, new: Content) -> Content:
        key = (new.size, new.type, new.is_alive, new.fill, new.site, new.data, new.orders)
        return self._contents.setdefault(key, new)

    def rule(
        self, content: Content, links: tuple[Link, ...], children: tuple[Child, ...], signature: Signature
    ) -> Rule:
        key = (content, links, children, signature)
        rule = self._rules.get(key)
        if rule is None:
            rule = self._rules[key] = Rule(len(self.rules), content, links, children, signature)
            self.rules.append(rule)
        return rule

    def null(self, signature: Signature) -> Grammar:
        """Of a child that is not there. Only the successors of an edge may hold its rule."""
        content = self.content(Content(0, None, True, UNWRITTEN, _NO_CHILD, (), ()))
        return self.grammar(frozenset([self.rule(content, (), (), signature).id]), {})

    def share(self, type: Type) -> Grammar:
        content = self.content(Content(0, type, True, UNWRITTEN, _SHARE, (), ()))
        return self.grammar(frozenset([self.rule(content, (), (), ()).id]), {})

    def present(self, grammar: Grammar) -> Grammar | None:
        """Without the case in which it is NULL."""
        if grammar not in self._present:
            first = frozenset([id for id in grammar.first if not self.rules[id].is_null()])
            self._present[grammar] = self.grammar(first, grammar.edges) if first else None
        return self._present[grammar]

    def close(
        self,
        content: Content,
        root: int,
        links: list[Link],
        children: list[Child],
        exported: set[int],
        parameters: tuple[int, ...] | None = None,
    ) -> Closed:
        """The rule for a cell and children over any names. Children's blocks stay visible if `exported`."""
        names, order = _discover(root, links, children)
        self.work += 4
        roles: dict[int, int] = {}
        inside: set[int] = set()
        for key, name, offset in links:
            roles[name] = min(roles.get(name, 2 * GHOST_ROLES), role_of(self.alike.get(key, key), offset))
        for child in children:
            inside.update(provided_by(child))
            for index, name in enumerate(child[1]):
                roles[name] = min(roles.get(name, 2 * GHOST_ROLES), child[2][index] >> 1)
        if parameters is None:
            visible = [name for name in names[1:] if name not in inside or name in exported]
            ranked = sorted(
                [(2 * roles[name] + (name in inside), index, name) for index, name in enumerate(visible)]
            )
            parameters = tuple([name for _, _, name in ranked])
        numbers = {root: 0}
        for name in list(parameters) + names:
            numbers.setdefault(name, len(numbers))
        rule = self.rule(
            content,
            tuple([(key, numbers[name], offset) for key, name, offset in links]),
            tuple(
                [
                    (numbers[children[i][0]], tuple([numbers[n] for n in children[i][1]]), children[i][2])
                    for i in order
                ]
            ),
            tuple([2 * roles[name] + (name in inside) for name in parameters]),
        )
        return Closed(rule, parameters, [order.index(index) for index in range(len(children))])

    def grammar(self, first: frozenset[int], edges: Edges) -> Grammar:
        kept: Edges = {}
        waiting = list(first)
        reached = set(first)
        while waiting:
            rule = self.rules[waiting.pop()]
            for index in range(len(rule.children)):
                successors = kept[edge(rule.id, index)] = edges[edge(rule.id, index)]
                for successor in successors:
                    if successor not in reached:
                        reached.add(successor)
                        waiting.append(successor)
        key = (first, frozenset(kept.items()))
        self.work += len(kept) // 2
        if self.work > self._most_work:
            self._most_work += _MOST_UNCHARGED  # The book may serve another run before the next charge.
            raise Unbounded("the predicates here grow too large")
        grammar = self._grammars.get(key)
        if grammar is None:
            grammar = self._grammars[key] = Grammar(first, kept, self.rules[min(first)])
            if self.rules[min(first)].content.is_element:
                grammar.shapes = frozenset([self.rules[id].shape() for id in first])
        return grammar

    def union(self, one: Grammar, other: Grammar) -> Grammar:
        if one is other:
            return one
        known = self._unions.get((one, other))
        if known is None:
            edges = one.edges.copy()
            add_edges(edges, other.edges)
            known = self.grammar(one.first | other.first, edges)
            known = self._unions[one, other] = self._saturated(known) if self.saturates else known
        return known

    def _saturated(self, grammar: Grammar) -> Grammar:
        """Lets any node of a tree follow any other. Learning that edge by edge takes many rounds."""
        kinds: dict[object, list[int]] = {}
        for id in grammar.rule_ids():
            kinds.setdefault(self.rules[id].kind(), []).append(id)
        trees = {
            kind: frozenset(ids)
            for kind, ids in kinds.items()
            if len(ids) >= _MANY_RULES and any(self.rules[id].branches() for id in ids)
        }
        edges = grammar.edges.copy()
        for key, successors in grammar.edges.items() if trees else ():
            edges[key] = successors.union(*[trees.get(self.rules[id].kind(), ()) for id in successors])
        self.has_saturated = self.has_saturated or edges != grammar.edges
        return self.grammar(grammar.first, edges)

    def child(self, grammar: Grammar, rule: int, index: int) -> Grammar:
        key = (grammar, edge(rule, index))
        known = self._children.get(key)
        if known is None:
            known = self._children[key] = self.grammar(grammar.edges[key[1]], grammar.edges)
        return known


def includes(larger: Grammar, smaller: Grammar) -> bool:
    if larger is smaller:
        return True
    if not smaller.first <= larger.first:
        return False
    for key, successors in smaller.edges.items():
        known = larger.edges.get(key)
        if known is None or not successors <= known:
            return False
    return True


def add_edge(edges: Edges, key: int, successors: frozenset[int]) -> None:
    known = edges.get(key)
    edges[key] = successors if known is None else known | successors


def add_edges(edges: Edges, more: Edges) -> None:
    for key, successors in more.items():
        add_edge(edges, key, successors)


def _discover(root: int, links: list[Link], children: list[Child]) -> tuple[list[int], list[int]]:
    """Names and children in an order that depends on the shape alone: as real pointers lead to them."""
    names = [root]
    order: list[int] = []
    for key, name, _ in links:
        if key >= 0 and name not in names:
            names.append(name)
    done = 1
    while done < len(names):
        for index, (child_root, arguments, signature) in enumerate(children):
            if child_root == names[done]:
                order.append(index)
                names += [a for i, a in enumerate(arguments) if a not in names and is_real(signature[i])]
        done += 1
    if len(order) < len(children):
        raise GaveUp("a part of the heap is tangled beyond the predicates that can be inferred")
    for name in [link[1] for link in links] + [name for index in order for name in children[index][1]]:
        if name not in names:
            names.append(name)
    return names, order
