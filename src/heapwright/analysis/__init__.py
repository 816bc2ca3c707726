"""Abstract interpretation, for any domain.

Read `domain` for what an engine provides, `fixpoint` for the search for an invariant, `inductive` for the
separate pass that checks it, and `refinement` for the loop over precisions. `examples/domain/intervals.py` is
a whole engine on one page.
"""
