"""Accounts, the teams of datasets, and everything that lets a person or a program in."""
