"""An example of a family, which docs/architecture.md explains."""
