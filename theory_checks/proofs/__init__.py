"""Proofs: a statement is run on symbols, and every branch that it can take is settled."""
