"""Scores for assessed rows, from their oddness and from feedback."""
