"""Sentences beside their translations, and the links between their words."""
