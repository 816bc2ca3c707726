"""Satisfiability, entailment and frame inference for symbolic heaps. `prover.Prover` is the interface."""
