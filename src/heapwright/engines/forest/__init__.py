"""Abstract regular tree model checking of heap programs, with forest automata. See docs/forest.md."""
