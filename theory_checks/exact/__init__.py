"""Finite distributions in exact arithmetic, and the search for counterexamples."""
