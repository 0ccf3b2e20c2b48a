"""The methods that the studies of learners compare."""
