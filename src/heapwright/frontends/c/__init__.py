"""C to a heap program, on libclang. `reader.read` is the way in."""
