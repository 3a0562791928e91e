"""Model parameters, the walk and its explorers."""
