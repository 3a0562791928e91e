"""The kernels that amend planned days."""
