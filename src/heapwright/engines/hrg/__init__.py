"""The engine `hrg`: hyperedge replacement grammars, as in Juggernaut (Heinen, Jansen, Katoen and Noll, 2015).

A heap is a hypergraph, in which one hyperedge stands for all the structures that a nonterminal derives. A
rule is applied forwards where a command needs a cell (concretisation), and backwards at a loop head
(abstraction).

Abstraction should end in the same hypergraph whichever rule goes first. So the critical pairs of a user's
grammar are joined by new rules, each proved by induction. Without such a completion the analysis stays
sound, but may not end.

Read `grammar` and `derivation` for the rules, `rewriting`, `abstraction` and `concretisation` for their
use, `palette` for data, `machine` and `exploration` for the domain, `confluence` for completion, `contract`
for contracts, and `prover` for the attempts.
"""
