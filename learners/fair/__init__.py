"""Learners that hold a gap between given groups."""
