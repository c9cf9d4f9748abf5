"""Turn files, data frames and matrices into collections. A file per format.

`formats` recognises a layout, whose package gives a `Table`, and `items` turns that into a
collection. The order in which the packages may import each other is a contract in pyproject.toml.
"""
