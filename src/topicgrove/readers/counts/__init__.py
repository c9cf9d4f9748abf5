"""Count matrices, as other topic-model tools write them."""
