"""Paths, folders, archives and lines of text, whatever they hold."""
