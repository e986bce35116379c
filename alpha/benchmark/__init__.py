"""Sets of siblings with true labels: from runs, from tasks' solutions, or from a folder of data."""
