"""Which columns of a table say who, when, where and how many, and how each is read."""
