"""Turn a collection as it was read into the modes that a model sees."""
