"""The meaning of commands on cells: memory, the interpreter, its symbolic extension, and replay."""
