"""How easily people can be picked out of records by someone who knows a little of them."""
