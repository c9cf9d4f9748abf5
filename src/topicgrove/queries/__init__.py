"""Tags, search, labels and the curator's scores, for any fitted model of items."""
