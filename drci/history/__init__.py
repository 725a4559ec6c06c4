"""Many jobs added up, for a repository's CI owner. Nothing here does I/O."""
