"""How a log is built: its steps, commands, tests and tracebacks."""
