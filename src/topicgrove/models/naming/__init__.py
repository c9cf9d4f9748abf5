"""Name and describe topics by their items' words, concepts, folders and dates."""
