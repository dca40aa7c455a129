"""What every action needs: permissions, locks, jobs, and the records of who did what."""
