from heapwright.budget import Budget
from heapwright.engines.vcgen.commands import Procedure
from heapwright.engines.vcgen.conditions import Conditions
from heapwright.engines.vcgen.passive import Passive
from heapwright.engines.vcgen.prover import Attempt, Prover
from heapwright.smt.sexpr import integer
from heapwright.smt.solver import Solver

ATTEMPT = Attempt(2_000_000)


def failing(procedure):
    with Prover(Solver(), procedure, Budget(60)) as prover:
        return [procedure.origins[failure.number] for failure in prover.verify(ATTEMPT, [ATTEMPT])]


def conditional(procedure, guard, variable, then, otherwise):
    fork, ends = procedure.current, []
    for condition, value in ((guard, then), (f"(not {guard})", otherwise)):
        ends.append(procedure.start([fork]))
        procedure.assume(condition)
        procedure.assign(variable, value)
    procedure.start(ends)


def absolute_value():
    procedure = Procedure()
    procedure.declare("x", "Int")
    procedure.snapshot("old")
    procedure.start([procedure.current])
    conditional(procedure, "(< {x} 0)", "x", "(- {x})", "{x}")
    return procedure


def test_a_correct_procedure_takes_one_query():
    procedure = absolute_value()
    procedure.check("(>= {x} 0)", "sign")
    procedure.check("(or (= {x} {x@old}) (= {x} (- {x@old})))", "size")
    with Prover(Solver(), procedure, Budget(60)) as prover:
        assert prover.verify(ATTEMPT, [ATTEMPT]) == []
        assert prover.queries == 1


def test_each_failure_is_traced_and_then_assumed():
    procedure = absolute_value()
    procedure.check("(> {x} 0)", "positive")
    procedure.check("(distinct {x} 0)", "follows")
    procedure.check("(= {x} {x@old})", "forgotten", lesson="true")
    procedure.check("(= {x} {x@old})", "again")
    assert failing(procedure) == ["positive", "forgotten", "again"]


def test_havoc_forgets_but_a_snapshot_remembers():
    procedure = absolute_value()
    procedure.snapshot("before")
    procedure.havoc("x")
    procedure.check("(>= {x@before} 0)", "kept")
    procedure.check("(>= {x} 0)", "lost")
    assert failing(procedure) == ["lost"]


def test_a_block_without_predecessors_is_unreachable():
    procedure = absolute_value()
    procedure.start([])
    procedure.check("false", "dead")
    assert failing(procedure) == []


def test_a_probe_finds_contradictory_assumptions():
    procedure = absolute_value()
    before = procedure.probe("before")
    procedure.assume("(< {x} 0)")
    after = procedure.probe("after")
    with Prover(Solver(), procedure, Budget(60)) as prover:
        assert [prover.excludes(probe, ATTEMPT) for probe in (before, after)] == [False, True]


def test_a_witness_gives_the_inputs():
    procedure = absolute_value()
    procedure.check("(or (distinct {x} 7) (> {x@old} 0))", "seven")
    with Prover(Solver(), procedure, Budget(60), observed=["{x}"]) as prover:
        assert [integer(value) for value in prover.witness(prover.assertions, ATTEMPT)] == [-7]


def test_the_condition_is_linear_in_the_number_of_branches():
    def size(branches):
        procedure = absolute_value()
        for _ in range(branches):
            conditional(procedure, "(< {x} 5)", "x", "(+ {x} 1)", "(- {x} 1)")
        procedure.check("(>= {x} 0)", "sign")
        conditions = Conditions(Passive(procedure.blocks, procedure.sorts, Budget(60)))
        return len("".join(conditions.definitions) + conditions.breaks_any({0}))

    assert size(2000) < 25 * size(100)
