"""The way back: suggested tags into XMP sidecars, or a file for ExifTool, and out again."""

MIN_SCORE = 0.5  # A tag is written unasked only if it is likelier to apply than not.
