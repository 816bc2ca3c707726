"""Heap programs as graph grammars.

A state is one graph. Its `Run` node has the program counter, the globals and the `top` frame; a frame
has an edge for each register that holds a value. A value is a node:

- a block (`heap`, or a `root` such as a variable), with a `size` and an edge for each field written;
- an address inside a block, with its `base` and `offset`;
- a `Number` between `low` and `high`, which is also what a block turns into when it dies;
- a `Summary` of one or more heap cells, which no variable ever holds.
"""
