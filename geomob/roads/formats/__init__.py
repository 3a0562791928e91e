"""A module for each format of roads, which says what its columns mean."""
