"""Sample-size questions and their reports."""
