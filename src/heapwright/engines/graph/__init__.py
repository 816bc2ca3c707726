"""Graph rewriting in the manner of Groove, and heap programs as graph grammars.

For a heap program, statements become rules and a control program. When no rule fits a cell that could be
folded into a summary, its rule and the inverse are added. The states are the invariant once they are closed
under the grammar as it then is.
"""
