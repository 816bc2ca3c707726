"""Hyperedge replacement grammars, as in Juggernaut (Heinen, Jansen, Katoen and Noll, 2015)."""
