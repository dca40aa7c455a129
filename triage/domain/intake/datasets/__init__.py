"""Datasets and their settings."""
