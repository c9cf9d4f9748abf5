"""The one training loop, and the executor that spreads its work."""
