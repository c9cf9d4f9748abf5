"""Harmoniums: undirected models, in which one matrix product reads an item."""
