from pathlib import Path

from heapwright.contracts.labels import labels_of
from heapwright.contracts.patterns import pattern_test
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.pipelines.functions import only_task
from heapwright.temporal.formulas import atoms

EXAMPLES = Path(__file__).parents[2] / "examples" / "contracts"


def task(file, function):
    options = Options(function=function, data_model="LP64")
    return only_task(read(str(EXAMPLES / file), options), options)


def features(task):
    universals = [universal for goal in task.obligation.goals for universal in goal.claim.universals]
    return [feature.kind for u in universals for feature in atoms(pattern_test(u, task.obligation))]


def test_order_is_labelled_along_the_link_that_the_contract_names():
    sort = task("bubble.c", "sort")
    assert [(order.link, order.key) for order in labels_of(sort).orders] == [(8, 0)]
    assert features(sort) == ["constant", "order"]


def test_old_fields_are_labelled():
    assert labels_of(task("lists.c", "turn")).old_links == (8,)
    assert labels_of(task("lists.c", "append")).old_numbers == (0,)
    assert features(task("lists.c", "turn")) == ["reversed"]
    assert features(task("doubly_linked.c", "mirror")) == ["kept", "kept"]


def test_a_users_shape_becomes_a_definition():
    definitions = task("pairs.c", "last_pair").obligation.definitions
    assert [str(case) for case in definitions["odd"].cases] == ["exists _1'. x -> {next: _1'} * even(_1')"]
