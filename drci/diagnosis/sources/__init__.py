"""The kinds of input that a diagnosis can start from."""
