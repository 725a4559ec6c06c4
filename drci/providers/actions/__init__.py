"""GitHub Actions. Its runs and jobs arrive by webhooks of their own."""
