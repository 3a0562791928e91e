"""The parts of the wide benchmark: its inputs, its cases, and the ways to time them."""
