"""From a cause to a failure that a person can read."""
