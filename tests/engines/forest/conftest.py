import pytest

from heapwright import Options, check

PRELUDE = """#include <assert.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
extern int __VERIFIER_nondet_int(void);
#define MAYBE __VERIFIER_nondet_int()
#define NEW(p) ((p) = malloc(sizeof *(p)))
"""


@pytest.fixture
def run(tmp_path):
    def run(text, **options):
        (tmp_path / "heap.c").write_text(PRELUDE + text)
        return check(
            tmp_path / "heap.c", Options(engine="forest", timeout=600, malloc_never_fails=True, **options)
        )

    return run
