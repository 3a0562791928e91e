"""A folder for each model, the table of them all, and running any of them."""
