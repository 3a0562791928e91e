"""Tables of flows: counting them, modelling them, and fitting the models."""
