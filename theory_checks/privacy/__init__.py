"""Private mechanisms, and the audit of a privacy claim."""
