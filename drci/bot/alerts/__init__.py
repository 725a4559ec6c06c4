"""One GitHub issue for each lasting trouble of a repository."""
