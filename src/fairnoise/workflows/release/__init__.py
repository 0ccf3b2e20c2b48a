"""The release of a table with a private group."""
