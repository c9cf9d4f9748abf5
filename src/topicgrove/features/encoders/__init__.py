"""Encoders of pictures and of sentences. A runtime is imported only when something is encoded."""
