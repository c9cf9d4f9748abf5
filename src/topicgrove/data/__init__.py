"""Collections, their modes, and the results that models give. Plain values only."""
