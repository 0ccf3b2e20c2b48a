"""The gap between the true groups, from evidence about them."""
