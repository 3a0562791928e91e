"""Compare simulations with observed people, and fit models to them."""
