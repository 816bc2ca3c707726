"""Graph rewriting in the manner of Groove, and heap programs as graph grammars."""
