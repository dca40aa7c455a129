"""Accounts, and everything that lets a person or a program in."""
