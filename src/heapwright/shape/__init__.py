"""What the shape engines share: their task, the fixpoint, and pointer labels."""
