"""Checks by simulation."""
