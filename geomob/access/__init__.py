"""What each zone can reach: the count, its words, its map and its report."""
