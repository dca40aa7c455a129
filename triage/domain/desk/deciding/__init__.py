"""Giving verdicts and taking them back: on alerts, on flagged rows, and on the rows that belong with an alert."""
