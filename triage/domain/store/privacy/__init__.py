"""Keeps personal data out of sight: masks on the way out, and erased values on the way in."""
