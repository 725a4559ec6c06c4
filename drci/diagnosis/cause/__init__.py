"""Which of a log's errors is the cause, and which rank is at fault."""
