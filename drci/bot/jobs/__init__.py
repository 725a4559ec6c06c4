"""Record the jobs that CI systems report, and diagnose those that failed."""
