"""What the ranker works from: assessed rows and known outcomes."""
