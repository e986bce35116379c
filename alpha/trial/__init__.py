"""Measure judges on sets of siblings, with no environment."""
