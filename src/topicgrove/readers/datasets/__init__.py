"""Data sets as they are downloaded, and plain text."""
