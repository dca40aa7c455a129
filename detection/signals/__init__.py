"""What is worked out about each row: features, ways of being odd, and the reasons for them."""
