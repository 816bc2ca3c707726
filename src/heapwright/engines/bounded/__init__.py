"""Symbolic search for a fault over growing inputs. It is a proof when it exhausts the program."""
