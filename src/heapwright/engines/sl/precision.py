# compiled: sl
"""What the analysis keeps of a state when it folds it: a record of switches, and the order of trying them.

The cheapest precision keeps shapes and constants. After an alarm the next one is tried, which may count the
cells of each predicate, relate the numbers in cells, and so on. Every precision is sound.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.sl.heights import STORED, Measure
from heapwright.engines.sl.rules import Content
from heapwright.engines.sl.survey import MANY_VARIABLES, Survey
from heapwright.forms.types import ARRAY, Type
from heapwright.semantics.memory import keys_overlap

#: Each flag may double the number of states, so with more of them the first attempt ignores all.
_MANY_FLAGS: Final = 6
MOST_COUNTED: Final = 4
_MOST_OVERLAYS: Final = 2
_MOST_MARKS: Final = 4
_FEW_CHILDREN: Final = 4
_MOST_NODES: Final = "no structure has more than 2^29 nodes"
_MOST_HOLDERS: Final = "no object has more than 2^29 holders"


class Overlay:
    """The keys of the links of a struct that form a second chain. See `overlays.py`."""

    def __init__(self, node: Type, keys: list[int]) -> None:
        self.node = node
        self.keys = keys


class Trie:
    """A struct with an array of children. `depth` is the most that a node may have, or -1. See `tries.py`."""

    def __init__(self, node: Type, depth: int) -> None:
        self.node = node
        self.depth = depth


class Precision:
    def __init__(
        self,
        survey: Survey,
        *,
        keeps_constants: bool = True,
        keeps_data: bool = False,
        bounds_data: bool = False,
        relates_data: bool = False,
        classifies_data: bool = False,
        is_finest: bool = False,
        exact_up_to: int = 0,
        ordered: list[int] | None = None,
        joins_variables: bool = False,
        keeps_apart: bool = False,
        has_segments: bool = False,
        bounds_elements: bool = False,
    ) -> None:
        self.survey = survey
        self.keeps_constants = keeps_constants
        #: Numbers in cells, and not only constants. Without it, cells that variables point to fold too.
        self.keeps_data = keeps_data
        self.bounds_data = bounds_data  #: the extremes of each field
        self.relates_data = relates_data  #: how any two numbers compare
        self.classifies_data = classifies_data  #: a range for each rule
        self.is_finest = is_finest  #: dead variables, where cells were folded, strict order, and NULL apart
        self.exact_up_to = exact_up_to  #: counters this small tell states apart
        self.largest_block = 1 << 64  #: in bytes, where less than the address space is assumed

        # These decide what a state consists of, so they are the same for every function.
        #: The sizes of the cells that are counted.
        self.counted = sorted(survey.structs)[:MOST_COUNTED] if keeps_data and survey.computes else []
        #: For some indices of `counted`: only the cells count in which this key holds this constant.
        self.marks: dict[int, tuple[int, int]] = {}
        self.has_segments = has_segments  #: arrays are rows of segments, and numbers are a polyhedron
        self.bounds_elements = (
            bounds_elements  #: arrays of numbers are rows too, with bounds for each segment
        )
        self.letters: list[int] = []  #: the characters that are told apart at the cursor of a string
        self.tallied: list[int] = []  #: those of them that are counted
        self.counts_marks = False  #: the elements of an array that still hold one value are counted
        self.measure: Measure | None = None  #: by which a tree is balanced
        self.counters: dict[Type, int] = {}  #: the structs that count their references, each with the key
        self.overlay: Overlay | None = None
        self.forgets_back_links = False  #: see `rewritten_links.py`
        self.trie: Trie | None = None
        self.lends_fields = False  #: see `lending.py`
        self.ordered = ordered or []  #: the keys of the fields whose order labels pointers
        self.joins_variables = joins_variables  #: one that is NULL, with one that holds a closed predicate
        self.keeps_apart = keeps_apart  #: groups of globals, which then bear no relation to anything else

        self.joins_objects = False  #: a state without frames is an object of a library
        self.has_plain_payloads = False  #: an array of `void *` holds numbers, and needs no row

        self.summarised: set[str] = set()  #: the functions that are not inlined, though they do not recur
        self.of_summaries: dict[str, Precision] = {}  #: for those of them that have one of their own

    def counts(self, content: Content, index: int) -> int:
        """1 if such a cell is among those counted at this index, else 0."""
        if not content.is_alive or content.size != self.counted[index]:
            return 0
        if index not in self.marks:
            return 1
        key, value = self.marks[index]
        datum = dict(content.data).get(key, 0 if content.fill == 0 else None)
        return int(isinstance(datum, int) and datum == value)

    def forgets_pointers(self) -> bool:
        """If so, a number that is not known may be an address."""
        return self.has_segments or self.is_guess() or self.lends_fields or self.forgets_back_links

    def may_lend(self) -> bool:
        """A label or a depth would outlast the loan of its link, and a shadow may be the block that lends."""
        return self.lends_fields and not self.ordered and self.overlay is None and self.trie is None

    def is_guess(self) -> bool:
        """Whether it suits only programs of one kind, and so says nothing of what to try next."""
        return (
            bool(self.counters)
            or self.measure is not None
            or self.overlay is not None
            or self.trie is not None
        )

    def assumptions(self) -> tuple[str, ...]:
        """The limits on which a proof relies."""
        bounds_nodes = self.counted or (self.measure is not None and self.measure.kind == STORED)
        return (*[_MOST_NODES] * bool(bounds_nodes), *[_MOST_HOLDERS] * bool(self.counters))

    def within(self, whole: Precision) -> Precision:
        """The same, for the summary of one function in an analysis at another precision."""
        part = Precision(
            self.survey,
            keeps_constants=self.keeps_constants,
            keeps_data=self.keeps_data,
            bounds_data=self.bounds_data,
            relates_data=self.relates_data,
            classifies_data=self.classifies_data,
            is_finest=self.is_finest,
            exact_up_to=self.exact_up_to,
            ordered=whole.ordered,
            joins_variables=whole.joins_variables,
            keeps_apart=whole.keeps_apart,
            has_segments=whole.has_segments,
            bounds_elements=whole.bounds_elements,
        )
        part.letters, part.tallied, part.counts_marks = whole.letters, whole.tallied, whole.counts_marks
        part.counted, part.summarised, part.measure = whole.counted, whole.summarised, whole.measure
        return part


def for_arrays(survey: Survey, summarised: set[str]) -> list[Precision]:
    """The first knows nothing of the numbers in arrays and lists. Each of the others adds one thing."""

    def make(bounds: bool = False) -> Precision:
        precision = Precision(
            survey, keeps_data=True, bounds_data=bounds, has_segments=True, bounds_elements=bounds
        )
        precision.summarised, precision.counted = summarised, []
        return precision

    plain, reading, tallying, counting, bounding, marking = (
        make(),
        make(),
        make(),
        make(),
        make(True),
        make(True),
    )
    reading.letters = tallying.letters = tallying.tallied = survey.letters
    counting.counted = sorted(survey.structs)[:MOST_COUNTED]
    marking.counts_marks = True
    steps = [
        (plain, True),
        (reading, bool(survey.letters)),
        (tallying, bool(survey.letters)),
        (bounding, True),
        (counting, bool(survey.loads)),
        (marking, True),
    ]
    return [precision for precision, is_useful in steps if is_useful]


def for_trees(survey: Survey, measures: list[Measure]) -> list[Precision]:
    found = [Precision(survey, keeps_data=True) for _ in measures]
    for index, precision in enumerate(found):
        precision.measure, precision.counted, precision.lends_fields = measures[index], [], True
    return found


def for_sharing(survey: Survey, counters: dict[Type, int]) -> list[Precision]:
    precision = Precision(survey, keeps_data=True)
    precision.counters, precision.counted, precision.lends_fields = counters, [], True
    return [precision] if counters else []


def for_tries(survey: Survey) -> list[Precision]:
    """A buffer of characters may be meant to hold the longest path."""
    found: list[Precision] = []
    for node in [node for node in survey.structs.values() if _has_array_of_children(node)][:1]:
        for depth in [-1, *[size - 1 for size in sorted(survey.buffers)[:2]]]:
            found.append(for_arrays(survey, set())[0])
            found[-1].trie = Trie(node, depth)
    return found


def _has_array_of_children(node: Type) -> bool:
    arrays = [field.type for field in node.fields if field.type.kind == ARRAY]
    return any(
        each.target is not None
        and each.target.target is node
        and each.size > _FEW_CHILDREN * each.target.size
        for each in arrays
    )


def for_overlays(survey: Survey) -> list[Precision]:
    """The links that are read least are likeliest to be a second chain. Two may make a doubly linked one."""
    found: list[Precision] = []
    for node in survey.structs.values():
        links = sorted([(loads, key) for (size, key), loads in survey.loads.items() if size == node.size])
        keys = [key for _, key in links]
        choices = [[key] for key in keys[: _MOST_OVERLAYS * (len(keys) > 1)]] + [keys[:2]] * (len(keys) > 2)
        for chosen in choices:
            found.append(for_arrays(survey, set())[0] if survey.has_arrays() else Precision(survey))
            found[-1].overlay = Overlay(node, chosen)
    return found[: 2 * _MOST_OVERLAYS]


def with_marks(survey: Survey) -> list[Precision]:
    """A traversal that marks its nodes ends because those with some mark become fewer."""
    found = []
    for (owner, key), values in survey.stored.items():
        is_apart = owner is not None and not any(
            keys_overlap(key, link) for link in survey.pointer_keys(owner)
        )
        if owner is not None and is_apart and owner.reaches_itself() and len(values | {0}) <= _MOST_MARKS:
            precision, marks = Precision(survey, keeps_data=True), sorted(values | {0})[:-1]
            precision.counted = [owner.size] * (1 + len(marks))
            precision.marks = {index + 1: (key, value) for index, value in enumerate(marks)}
            found += [precision] * bool(marks)
    return found[:2]


def ladder(survey: Survey, ordered: list[int], needs_order: bool, has_goals: bool = True) -> list[Precision]:
    """From the cheapest to the finest, without the steps that could not help this program."""
    compares = survey.compares and not needs_order
    has_many_flags = len(survey.flags) + len(survey.steps) // 4 > _MANY_FLAGS

    def classifying(relates_data: bool, is_finest: bool, exact_up_to: int = 0) -> Precision:
        return Precision(
            survey,
            keeps_data=True,
            classifies_data=True,
            relates_data=relates_data,
            is_finest=is_finest,
            exact_up_to=exact_up_to,
            ordered=ordered,
        )

    lengths = Precision(survey)
    lengths.forgets_back_links = True
    lengths.counted = [size for size in sorted(survey.structs) if survey.structs[size].reaches_itself()][
        :MOST_COUNTED
    ]
    steps = [
        (
            Precision(survey, keeps_apart=True, joins_variables=survey.most_variables > MANY_VARIABLES),
            bool(survey.groups) and not has_goals,
        ),
        (
            Precision(survey, keeps_constants=not has_many_flags, joins_variables=True),
            survey.most_variables > MANY_VARIABLES and not has_goals,
        ),
        (Precision(survey, keeps_constants=False), has_many_flags and not has_goals),
        (Precision(survey), not needs_order),
        (lengths, bool(lengths.counted) and survey.computes and not has_goals),
        (Precision(survey, keeps_data=True, relates_data=True, ordered=ordered), bool(ordered)),
        (Precision(survey, keeps_data=True, bounds_data=True), not needs_order),
        (Precision(survey, exact_up_to=10), survey.computes and not has_goals),
        (Precision(survey, keeps_data=True, bounds_data=True, relates_data=True), compares),
        (classifying(relates_data=True, is_finest=False), compares),
        (classifying(relates_data=True, is_finest=True), True),
        (classifying(relates_data=False, is_finest=True, exact_up_to=40), survey.computes),
    ]
    return [precision for precision, is_useful in steps if is_useful]
