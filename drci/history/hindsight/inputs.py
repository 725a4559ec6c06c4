"""What a replay hands over to be checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from drci.config import Config
from drci.model import Job, Landing, Repo, Summary
from drci.workflow_files import Workflow


@dataclass(frozen=True)
class Closed:
    """A closed pull request."""

    summary: Summary
    """What drci said of its last head when it closed. `pull.merged_as` is set if it landed."""
    at: datetime
    with_config: Summary | None = None
    """The same, under the config that is being tried."""


@dataclass(frozen=True)
class RuleMatch:
    """A rule of the tried config matched a line in the log of a job that passed."""

    rule: str
    job: Job
    line: str


@dataclass(frozen=True)
class Trial:
    """A config that is tried in place of the repository's own."""

    path: str
    config: Config
    matches: Sequence[RuleMatch] = ()
    passing_logs: int = 0
    """How many logs of passing jobs were searched for those matches."""


@dataclass(frozen=True)
class Past:
    repo: Repo
    closed: Sequence[Closed]
    lineages: Mapping[str, Sequence[Landing]]
    """Of each base branch, from today back to before the oldest merge."""
    config: Config = field(default_factory=Config)
    """The repository's own."""
    workflows: Sequence[Workflow] = ()
    """Those of its default branch, today."""
    has_runs: bool = False
    """Whether Actions ran on any of them, even if only after it closed."""
    expired: frozenset[str] = frozenset()
    """The keys of the failed jobs whose logs have expired."""
    left_out: Mapping[int, str] = field(default_factory=dict)
    """The pull requests that could not be replayed, each with a sentence that says why."""
    trial: Trial | None = None
