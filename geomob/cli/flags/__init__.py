"""Flags that several commands share, and reading the files that they name."""
