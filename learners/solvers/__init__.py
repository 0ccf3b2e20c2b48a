"""The optimisation behind the fair learners."""
