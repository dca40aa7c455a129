"""Personal data: masking it, and letting go of it."""
