"""Compare variants of a search on the same tasks, with statistics that a reviewer accepts."""
