"""Tell copies and bursts from items that are merely alike."""
