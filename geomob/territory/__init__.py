"""The tessellation: its checks, tiling and relevance."""
