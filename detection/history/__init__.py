"""Rows in the order of their events: how they are cut into blocks, and what each block is judged against."""
