"""Confidence limits, tests and tail bounds that several folders share."""
