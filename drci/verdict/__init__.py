"""Failures and evidence in, findings out. Nothing here does I/O."""

from drci.verdict.conclusion import conclude
from drci.verdict.evidence import Evidence
from drci.verdict.executions import age, newest, ran_through
from drci.verdict.findings import awaiting_base, judge
from drci.verdict.head import own_jobs, skipped_jobs
from drci.verdict.reasons import REASONS

__all__ = [
    "REASONS",
    "Evidence",
    "age",
    "awaiting_base",
    "conclude",
    "judge",
    "newest",
    "own_jobs",
    "ran_through",
    "skipped_jobs",
]
