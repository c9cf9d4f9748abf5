"""`python -m topicgrove`."""

from topicgrove.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
