"""Cut texts and tags into words, and count those."""
