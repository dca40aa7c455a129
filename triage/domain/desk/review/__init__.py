"""How analysts get alerts, and what they see of them."""
