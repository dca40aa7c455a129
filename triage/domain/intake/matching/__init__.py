"""Which of a file's rows a dataset already has, and what the file changes in them."""
