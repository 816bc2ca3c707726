"""Source text, and the lexer and parser that every small language builds on."""
