"""The strategy `long`, which searches only where there is doubt."""
