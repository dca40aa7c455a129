"""Datasets, their settings and their teams."""
