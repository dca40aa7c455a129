"""Disks, buckets, sockets, secrets and logs. None of it knows what a dataset is."""
