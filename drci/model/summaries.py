"""All that drci says of a pull request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum, auto

from drci.model.findings import Finding, Reason
from drci.model.jobs import Job
from drci.model.repos import Pull, Repo


class Wait(StrEnum):
    """Why drci expects something that has not started."""

    TRIGGERED = auto()
    PERHAPS = auto()
    """Its triggers may fit."""
    COPY = auto()
    """It runs once the head is copied to the branch `pull-request/N`."""
    DRAFT = auto()
    APPROVAL = auto()
    USUAL = auto()
    ASKED_EARLIER = auto()
    CONFIGURED = auto()
    REQUIRED_CHECK = auto()
    RAN_ON_PULL = auto()


SUITE_PREFIX = "suite:"


@dataclass(frozen=True)
class Awaited:
    """A workflow, a job or a suite that green needs, and that has not started."""

    name: str
    """As a glob of `[jobs]` would name it: `CI / *`, `suite:compression`."""
    why: Wait
    path: str | None = None
    """The file of a workflow."""
    suite: str | None = None


@dataclass(frozen=True)
class QueueFailure:
    """What went wrong when the merge queue tested a pull request."""

    head_sha: str
    """The pull request's head at the time."""
    findings: tuple[Finding, ...] = ()
    without_result: tuple[str, ...] = ()


class Answer(StrEnum):
    """The first line of a summary."""

    BLOCKED = auto()
    UNKNOWN = auto()
    UNRELATED = auto()
    RUNNING = auto()
    CLEAR = auto()


class Conclusion(StrEnum):
    """How the check ends. Never `neutral`, which would satisfy branch protection."""

    SUCCESS = auto()
    FAILURE = auto()


class RerunState(StrEnum):
    WAITING = auto()
    STARTED = auto()
    TOO_OLD = auto()
    REFUSED = auto()


@dataclass(frozen=True)
class Rerun:
    """A wish to run a job again, and what came of it."""

    job_key: str
    pull: int
    state: RerunState
    automatic: bool
    asked_at: datetime


@dataclass(frozen=True)
class Coverage:
    files: int
    lines: int
    hits: int


@dataclass(frozen=True)
class Staleness:
    """How far the base has moved since a pull request's CI passed."""

    days: int
    commits: int
    changed_files: tuple[str, ...]
    """The pull request's files that changed on the base."""
    conflicts: bool


@dataclass(frozen=True)
class Summary:
    """Everything that the comment, the check run and the page of a pull request say."""

    repo: Repo
    pull: Pull
    base_sha: str | None
    answer: Answer
    running: bool
    jobs: tuple[Job, ...]
    """The newest execution of each job."""
    findings: tuple[Finding, ...]
    """Most important first."""
    reruns: Mapping[str, RerunState] = field(default_factory=dict)
    """By finding id."""
    budget_spent: bool = False
    unreported_test_files: tuple[str, ...] = ()
    refused_artifacts: tuple[str, ...] = ()
    coverage: tuple[Coverage, Coverage] | None = None
    """Of the base and of the head."""
    held_as_stale: Staleness | None = None
    config_error: str | None = None
    base_branch: str | None = None
    """The branch of `base_sha`, which for a stacked pull request is not its own base."""
    changed_on_both_sides: tuple[str, ...] = ()
    """Where the conflict that GitHub reports can be."""
    running_on_base: tuple[str, ...] = ()
    """The ids of the findings whose cell drci is running on the base."""
    conclusion: Conclusion | None = None
    """None while the check waits."""
    awaited: tuple[Awaited, ...] = ()
    overdue: bool = False
    """What is awaited has had time enough to start."""
    running_workflows: tuple[str, ...] = ()
    untested: tuple[str, ...] = ()
    """The required jobs whose tests did not all run, which keeps the check from passing."""
    nothing_to_test: bool = False
    passed_earlier: tuple[str, ...] = ()
    """Suites and manual runs that passed on an earlier head, and have not run on this one."""
    unmatched_globs: tuple[str, ...] = ()
    budget_untouched: bool = False
    """With `budget_spent`: nothing was spent, but one retry costs more than the limit."""
    queue_failure: QueueFailure | None = None
    reproduce_template: str = ""

    @property
    def lookup_failed(self) -> bool:
        return any(finding.reason is Reason.BASE_LOOKUP_FAILED for finding in self.findings)
