"""Rows that arrive with nobody there to upload them: pulled from a source, or pushed by a program."""
