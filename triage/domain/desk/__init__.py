"""What analysts do: review, decide and investigate."""
