"""Performance measures with their Monte Carlo errors."""
