"""What keeps an installation running: accounts, the daily schedule, erasure and backups."""
