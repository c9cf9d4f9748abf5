"""Turn files, data frames and matrices into collections. A file per format."""
