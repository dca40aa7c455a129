"""Investigations: rows that are worked on together, from opening to a closing outcome."""
