"""The audit of a table's predictions."""
