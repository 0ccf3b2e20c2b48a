"""The HTML page and its tables."""
