"""A dataset's rows, kept as files."""
