"""The public classes. They hold settings, and leave the work to `models` and `queries`."""
