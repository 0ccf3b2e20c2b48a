"""Laws of (X, Y, A), with the exact truth about a classifier."""
