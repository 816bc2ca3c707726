"""A result in each output format."""
