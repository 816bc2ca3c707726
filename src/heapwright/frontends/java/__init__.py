"""Java source to heap programs. `reader.read` is the way in."""
