"""Contracts in `sl`: initial states from `requires`, and each clause judged on states with predicates."""
