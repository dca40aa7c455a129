"""A dataset's rows, and who may see which of their values."""
