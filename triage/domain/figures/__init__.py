"""What verdicts and outcomes add up to."""
