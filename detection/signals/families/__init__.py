"""One file for each family of signals."""
