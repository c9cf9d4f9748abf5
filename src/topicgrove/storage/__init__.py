"""The .grove container, which knows no model. See docs/file-format.md."""
