"""Messages, requests and log lines: their templates and characters, and the runs that they come in."""
