"""`python -m topicgrove`."""

from topicgrove.cli import program

if __name__ == "__main__":
    raise SystemExit(program())
