"""Published estimators, one a file."""
