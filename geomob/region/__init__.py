"""A region: its zones, and all else that is known of the place."""
