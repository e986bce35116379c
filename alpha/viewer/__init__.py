"""Show a desktop live in the browser, through noVNC, and record what the user does on it."""
