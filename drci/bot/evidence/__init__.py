"""Collect what the verdicts need, and judge a pull request's head."""
