"""From eligible rows to today's alerts."""
