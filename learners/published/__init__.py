"""Other published methods for noisy groups."""
