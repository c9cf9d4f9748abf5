"""The everyday concepts that ship with the package, and how well words suit pictures."""
