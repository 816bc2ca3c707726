from heapwright import Options, check

PAST_THE_END = """
/*@ requires n == 0 && \\valid(a + (0 .. n - 1));
    ensures a[n] == \\old(a[n]);
*/
void keep(int *a, int n) {}
"""


def test_a_read_outside_memory_refutes_no_plain_acsl_clause(tmp_path):
    (tmp_path / "keep.c").write_text(PAST_THE_END)
    assert check(tmp_path / "keep.c").verdict == "proved"
    assert check(tmp_path / "keep.c", Options(engine="bounded")).verdict == "unknown"
