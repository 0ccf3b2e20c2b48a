"""Estimators of the noise in the observed groups."""
