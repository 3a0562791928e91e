"""Streaming visits into their outputs: maps, tables and datasets."""
