"""What rows turned out to be, learned apart from any review."""
