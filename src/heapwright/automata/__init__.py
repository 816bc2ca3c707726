"""Word and tree automata, transducers and multi-terminal BDDs. Nothing here knows about programs."""
