"""Z3's options for proofs by triggers. They are global to the process, so restore them after use."""

from __future__ import annotations

#: The longest chain of quantifier instances, each triggered by a term of the one before.
USUAL_DEPTH = 10


def instantiation_depth(depth: int) -> str:
    """This option also takes effect between two checks."""
    return f"(set-option :smt.qi.lazy_threshold {depth})"


#: Each option with our value and Z3's default. Quantifiers are instantiated by their triggers alone.
_OPTIONS = {
    "auto_config": ("false", "true"),
    "smt.mbqi": ("false", "true"),
    "smt.case_split": ("3", "1"),
    "smt.delay_units": ("true", "false"),
    "smt.qi.lazy_threshold": (str(USUAL_DEPTH), "20"),
    "smt.qi.max_multi_patterns": ("1000", "0"),
    "warning": ("false", "true"),
}
#: Z3 reads some options only when `(reset)` makes its new solver, so send these before that.
OPTIONS = "".join(f"(set-option :{name} {ours})" for name, (ours, _) in _OPTIONS.items())
DEFAULTS = "".join(f"(set-option :{name} {usual})" for name, (_, usual) in _OPTIONS.items())
