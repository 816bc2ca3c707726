"""What the deductive back ends share: axioms, triggers, control flow, termination and error ids."""
