"""What changes a library or a stored model: edits of its topics, and sidecars."""
