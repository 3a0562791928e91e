"""Read the roads that cars may use. Each format has a module that says what its columns mean."""

from geomob.io.roads.reader import Roads, read_roads

__all__ = ["Roads", "read_roads"]
