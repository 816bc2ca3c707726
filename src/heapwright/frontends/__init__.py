"""One package a language, each producing a form."""
