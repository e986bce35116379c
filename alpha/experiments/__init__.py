"""Whole jobs on saved runs and benchmarks, as the commands and the Python API both do them."""
