"""Cards, users, hosts and the like: finding one, and all that the stored rows say about it."""
