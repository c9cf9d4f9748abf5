"""Folders of pictures and photo libraries, with the keywords that are kept in them."""
