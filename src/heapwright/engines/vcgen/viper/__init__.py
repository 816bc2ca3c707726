"""Viper as guarded commands over a total heap and a permission mask (Heule and others, ECOOP 2013).

Reading order: `signature` and `state` (heaps and masks), `emitter` (commands and facts), `permissions`,
`expressions`, `assertions`, `predicates` (snapshots), `functions`, `wands`, `statements`, `control`, and
`members`, which is the entry point.
"""
