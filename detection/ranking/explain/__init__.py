"""The last step of `pick`: what each alert covers, and why it is there."""
