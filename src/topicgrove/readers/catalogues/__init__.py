"""The databases of photo programs, read as a photo library."""
