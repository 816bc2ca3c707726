"""From inputs to results: jobs, limits, and the choice of engines."""
