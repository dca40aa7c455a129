"""The line through the ranking, and its versions."""
