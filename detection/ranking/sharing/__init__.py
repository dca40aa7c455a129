"""The third step of `pick`: who gets the slots of a queue."""
