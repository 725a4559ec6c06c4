"""drci without the service: the GitHub Action and `drci pr`."""
