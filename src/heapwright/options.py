"""Every setting of a run. The command line's options have the same names."""

from __future__ import annotations

from heapwright.records import NamedTuple

ENGINES = ("auto", "bounded", "sl", "hrg", "graph", "tvl", "forest", "words", "symex", "vcgen")

#: For a C compiler.
Flags = tuple[str, ...]

#: Thresholds for Python's cycle collector. Its defaults cost a tenth of a run, and find little.
RARE_COLLECTIONS = (200_000, 20, 100)


class Options(NamedTuple):
    engine: str = "auto"
    timeout: float = 30.0  #: seconds for each input
    memory: int = 4096  #: megabytes for each input
    jobs: int = 0  #: processes to use; 0 is one for each core
    language: str = ""  #: overrides the file extension
    function: str = ""

    # C and Java
    flags: tuple[str, ...] = ()  #: as for a C compiler
    link: tuple[str, ...] = ()  #: other files in which undefined functions are looked up
    link_flags: tuple[tuple[str, tuple[str, ...]], ...] = ()  #: for those of them with flags of their own
    data_model: str = ""  #: ILP32 or LP64; the host's when empty
    malloc_never_fails: bool = False
    check_overflow: bool = False
    check_termination: bool = False
    assume_externals: bool = False
    property: str = ""  #: the path of an SV-COMP property file
    assume_lemmas: bool = False
    assume_shapes: bool = False
    strict_api: bool = False
    entry: str = ""  #: a glob: each function that matches is run as a `main`

    # Models
    structures: str = ""
    props: str = ""
    start: str = ""
    ctl: str = ""
    ltl: str = ""
    abstraction: str = ""  #: `height` or `predicate`, for regular model checking

    # What the result carries besides the verdict
    reproducer: str = ""
    witness: str = ""
    emit: str = ""  #: a language into which the input is translated
    output: str = ""  #: where `emit` and `explore` write
    show_invariants: bool = False
    show_contracts: bool = False
    show_proof: bool = False
    pictures: bool = False  #: draw traces and invariants

    def flags_of(self, linked: str) -> tuple[str, ...]:
        return dict(self.link_flags).get(linked, self.flags)
