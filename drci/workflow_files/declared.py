"""The terms in which workflow files are asked about, and answer."""

from dataclasses import dataclass
from enum import Enum


class Work(Enum):
    TESTS = "tests"
    """Builds, lints or tests the code, or might."""
    GATE = "gate"
    """Only collects the results of the jobs that it needs."""
    CHORE = "chore"
    """Housekeeping, which says nothing of the code."""


@dataclass(frozen=True)
class DeclaredJob:
    id: str
    """Its key, or "caller/callee" inside a local reusable workflow."""
    name: str
    work: Work
    upstream: frozenset[str]
    """Every job that it waits for, directly or not."""
    condition: str
    """Its `if` and those of its callers."""
    may_fail: bool
    """Its `continue-on-error` is certainly true."""


@dataclass(frozen=True)
class Change:
    """A pull request, as triggers see it."""

    number: int
    base_branch: str
    head_branch: str
    from_fork: bool
    files: tuple[str, ...] | None
    """None when they are unknown."""


class Start(Enum):
    """How a workflow starts for a change. Of several triggers, the earliest member counts."""

    BY_ITSELF = "by itself"
    BY_COPY = "by copy"
    """Once the pull request is copied to the branch `pull-request/N`."""
    PERHAPS = "perhaps"
    FILTERED_OUT = "filtered out"
    """It runs for pull requests, but its filters certainly leave this one out."""
    NOT_BY_ITSELF = "not by itself"
