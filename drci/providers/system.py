"""What drci asks of a CI system."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from drci.diagnosis.job import JobFiles
from drci.github.repository import Repository
from drci.model import Job, Provider, RerunState, Run
from drci.settings import Settings
from drci.store.notes import Notes

MAX_NAME_LENGTH = 400
NOT_A_BASE = re.compile(r"pull-request/\d+|gh-readonly-queue/.*|gh/[^/]+/\d+/\w+")


@dataclass(frozen=True)
class Access:
    """What a CI system may use, in one repository."""

    settings: Settings
    github: Repository
    notes: Notes
    shadow: bool
    """To be handed to its `Client`."""


@dataclass(frozen=True)
class Progress:
    """What came of asking for some reruns."""

    states: Mapping[str, RerunState] = field(default_factory=dict)
    """By key, for each job that no longer waits."""
    run: Run | None = None
    """The workflow run of the jobs, as it now is."""
    refusal: str | None = None
    """In GitHub's words, for whoever asked."""


class CiSystem:
    """A subclass overrides what it can do. This class itself stands for an unknown system.

    `jobs_on` and `rerun` catch the errors of their own system. One that escapes is taken for
    GitHub's: the task stops, and is tried again.
    """

    name: ClassVar[str] = Provider.STATUS
    """Stored as the `provider` of its jobs, so it never changes."""
    title: ClassVar[str] = ""
    posts_statuses: ClassVar[bool] = True
    """drci hears of its jobs as commit statuses or check runs."""

    def __init__(self, access: Access) -> None:
        self.access = access

    @classmethod
    def is_set_up(cls, settings: Settings) -> bool:
        return True

    @classmethod
    def check(cls, settings: Settings) -> str | None:
        """A line for `drci doctor`, if there is anything to try. A UserError says what is wrong."""
        return None

    def recognises(self, status: Job) -> bool:
        """Whether a status is one of its jobs in this repository. Strangers write the link."""
        return False

    def jobs_on(self, sha: str) -> Iterable[Job]:
        """Every execution. Each replaces the status that has its `url`.

        A failed one has `Gap.UNREAD`. One that is not running is stored once, and never changed.
        """
        return ()

    def files(self, job: Job, folder: Path) -> JobFiles | None:
        """Fetches them into `folder`. None for a job that was only cancelled."""
        return JobFiles()

    def fetch_log(self, job: Job, folder: Path, limit: int) -> tuple[Path, bool] | None:
        """The first `limit` bytes of any job's log, and whether that is all. None without a log."""
        return None

    def claimed_base(self, job: Job) -> str | None:
        """The base that a job which passed says that it was merged into, unverified."""
        return None

    def rerun(self, jobs: Sequence[Job], on_commit: Sequence[Job]) -> Iterable[Progress]:
        """Must never rerun a job twice. A job that gets no state is asked for again later."""
        return [Progress({job.key: RerunState.REFUSED for job in jobs})]


def storable(job_name: str) -> str:
    return job_name.replace("\0", "")[:MAX_NAME_LENGTH]
