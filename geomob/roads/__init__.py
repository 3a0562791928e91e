"""Roads: reading them, joining them into a network, and finding and loading routes."""
