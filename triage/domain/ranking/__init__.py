"""From stored rows to today's queue."""
