"""Which of the scored rows fill the slots of a queue."""
