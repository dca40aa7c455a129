"""Pages that take a file to stored rows."""
