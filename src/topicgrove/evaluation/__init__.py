"""Scores, splits, and comparisons of models."""
