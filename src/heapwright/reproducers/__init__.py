"""A counterexample as a program that the user can build, and that then fails natively."""
