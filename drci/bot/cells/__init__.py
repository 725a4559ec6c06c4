"""A matrix cell's life: queued, paid for, run and stored."""
