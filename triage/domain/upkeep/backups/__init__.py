"""Copying an installation out and back in."""
