"""Turn topics into folders, a data set, or keywords."""

FORMS = ("links", "copies", "imagefolder", "xmp")
HITS = 100  # Of a query, unless told.
