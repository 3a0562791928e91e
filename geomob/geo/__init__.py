"""The sphere, projections and spatial indexes."""
