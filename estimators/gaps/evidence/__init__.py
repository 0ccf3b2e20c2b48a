"""Kinds of evidence about the true group."""
