"""TVLA's input files: programs (`.tvp`), structures (`.tvs`) and property files."""
