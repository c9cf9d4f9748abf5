"""Image encoders, by name or folder. A runtime is imported only when something is encoded."""
