"""Evidence about the group, made with known truth."""
