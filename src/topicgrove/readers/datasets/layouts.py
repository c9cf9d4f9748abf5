"""This package's layouts, the most particular first."""

from topicgrove.readers.layout import Layout

LAYOUTS: tuple[Layout, ...] = ()
PLAIN_TEXT: tuple[Layout, ...] = ()  # Tried after every other package's.
