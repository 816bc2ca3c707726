"""The search under contracts: it builds inputs, and judges clauses on finite heaps."""
