"""What is compared between groups: a numerator, a denominator and a contrast."""
