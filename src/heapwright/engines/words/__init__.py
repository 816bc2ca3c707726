"""The engine `words`: one-selector heaps as words with markers, by abstract regular model checking."""
