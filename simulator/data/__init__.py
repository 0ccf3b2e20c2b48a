"""The real tables."""
