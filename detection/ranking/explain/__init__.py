"""The reasons for picks."""
