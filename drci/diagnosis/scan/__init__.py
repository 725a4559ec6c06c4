"""Finds the few lines of a log that rules match."""
