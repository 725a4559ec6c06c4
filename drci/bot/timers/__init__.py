"""What drci does by the clock, with no webhook to prompt it."""
