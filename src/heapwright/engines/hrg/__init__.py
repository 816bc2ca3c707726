"""The engine `hrg`: hyperedge replacement grammars, as in Juggernaut (Heinen, Jansen, Katoen and Noll, 2015).

A heap is a hypergraph, in which one hyperedge stands for all the structures that a nonterminal derives. A
rule is applied forwards where a command needs a cell (concretisation), and backwards at a loop head
(abstraction). docs/hrg.md gives an order in which to read the files.
"""
