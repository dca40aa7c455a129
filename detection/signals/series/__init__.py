"""The signals of regular series."""
