"""Letting go of personal data: erasing a person, and deleting rows that have passed their retention period."""
