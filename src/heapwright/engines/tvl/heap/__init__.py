"""Three-valued analysis of heap programs, with predicates and actions derived from the program."""
