import pytest

from heapwright.smt.sexpr import integer
from heapwright.smt.solver import Solver, SolverError


def test_a_model_gives_values():
    solver = Solver()
    solver.send(
        "(declare-const x Int)(declare-const b (_ BitVec 8))(assert (= (+ x 3) 1))(assert (= b #x1f))"
    )
    assert solver.check(100_000) == "sat"
    assert [integer(value) for value in solver.values(["x", "b"])] == [-2, 31]


def test_a_malformed_assertion_is_never_dropped():
    solver = Solver()
    solver.send("(assert undeclared)")
    with pytest.raises(SolverError):
        solver.check(100_000)
