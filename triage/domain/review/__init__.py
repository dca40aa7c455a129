"""What analysts do with alerts, and what they see of them."""
