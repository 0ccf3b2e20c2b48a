"""Noise in the group: how it corrupts a population, how it is undone, and how it is stored."""
