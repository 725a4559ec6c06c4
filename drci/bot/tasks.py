"""Units of work. They wait in the database as JSON, so their fields are a stored format.

Any task may run twice, or late, and must then do no harm.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from drci.github.payloads import ActionsJob, Comment
from drci.model import Job, Repo, Run


@dataclass(frozen=True)
class Task:
    round: int = field(default=0, kw_only=True)
    """How often it has asked to be done `Again`."""

    @property
    def identity(self) -> str | None:
        """While a task with this identity is remembered, another is not started."""
        return None


@dataclass(frozen=True)
class Later:
    seconds: float
    task: Task


@dataclass(frozen=True)
class Again:
    """Repeats the task that returned it, after each of these seconds in turn, and then no more."""

    waits: Sequence[float]

    def wait_after(self, repeats: int) -> float | None:
        return self.waits[repeats] if repeats < len(self.waits) else None


FollowUps = list[Task | Later | Again]
# No webhook says that GitHub has worked out `mergeable`, or that a look-up works again.
ANOTHER_LOOK = Again((3, 10, 30, 120, 600))


@dataclass(frozen=True)
class Event(Task):
    """What a webhook said about a repository."""

    repo: Repo


@dataclass(frozen=True)
class PullChanged(Event):
    pull: int
    head_sha: str
    action: str
    seen_at: datetime


@dataclass(frozen=True)
class RunChanged(Event):
    run: Run


@dataclass(frozen=True)
class JobFinished(Event):
    job: ActionsJob


@dataclass(frozen=True)
class OtherCiChanged(Event):
    sha: str


@dataclass(frozen=True)
class BranchMoved(Event):
    branch: str
    files: tuple[str, ...] | None
    """None when any file may have changed."""


@dataclass(frozen=True)
class DefaultBranchMoved(Event):
    landed_pulls: tuple[int, ...]
    files: tuple[str, ...] | None = None


@dataclass(frozen=True)
class MadePrivate(Event):
    pass


@dataclass(frozen=True)
class IssueClosed(Event):
    issue: int


@dataclass(frozen=True)
class SummaryDeleted(Event):
    pull: int


@dataclass(frozen=True)
class Commented(Event):
    pull: int
    comment: Comment
    received_at: datetime


@dataclass(frozen=True)
class ButtonPressed(Event):
    """A button of the check run, or the form behind a rerun link."""

    pull: int
    sha: str
    button: str
    user: str
    delivery: str


@dataclass(frozen=True)
class AllChecksRerequested(Event):
    sha: str
    user: str
    delivery: str


@dataclass(frozen=True)
class MergeQueued(Event):
    pull: int
    sha: str
    branch: str
    seen_at: datetime


@dataclass(frozen=True)
class Dequeued(Event):
    """The merge queue threw the entry out."""

    pull: int
    sha: str


@dataclass(frozen=True)
class RepoTask(Task):
    repo_id: int


@dataclass(frozen=True)
class Diagnose(RepoTask):
    job_key: str

    @property
    def identity(self) -> str:
        return f"diagnose:{self.repo_id}:{self.job_key}:{self.round}"


@dataclass(frozen=True)
class ReadAgain(RepoTask):
    """One more try at a log that could not be read."""

    job_key: str
    can_wait: bool = True


@dataclass(frozen=True)
class RunCell(RepoTask):
    job_key: str

    @property
    def identity(self) -> str:
        return f"cell:{self.repo_id}:{self.job_key}"


@dataclass(frozen=True)
class CellDropped(RepoTask):
    """The queue has given up on its `RunCell`."""

    job_key: str


@dataclass(frozen=True)
class Bisect(RepoTask):
    """The next step of each bisect that runs."""


@dataclass(frozen=True)
class ReadOtherCi(RepoTask):
    sha: str


@dataclass(frozen=True)
class Reported(RepoTask):
    """What `drci report` sent, already diagnosed."""

    job: Job
    branch: str
    """As the job claims."""


@dataclass(frozen=True)
class JudgeMergeGroup(RepoTask):
    sha: str


@dataclass(frozen=True)
class ReconcileRepo(RepoTask):
    after_downtime: bool = False


@dataclass(frozen=True)
class SweepRepo(RepoTask):
    pass


@dataclass(frozen=True)
class TendAlerts(RepoTask):
    pass


@dataclass(frozen=True)
class PullTask(RepoTask):
    pull: int


@dataclass(frozen=True)
class Refresh(PullTask):
    pass


@dataclass(frozen=True)
class Revisit(Refresh):
    """A refresh that nobody is waiting for, and that takes its turn."""


@dataclass(frozen=True)
class Greet(PullTask):
    pass


@dataclass(frozen=True)
class LookForConflict(PullTask):
    again: bool = False
    """How the first release stored `round`."""


@dataclass(frozen=True)
class RemindIfStale(PullTask):
    pass


@dataclass(frozen=True)
class Reconcile(Task):
    """Catch up with whatever no webhook told us."""

    after_downtime: bool = False


@dataclass(frozen=True)
class NoteReconciled(Task):
    """Comes last among the follow-ups of a catch-up, which is not done until they are stored."""

    repo_id: int
    at: datetime


@dataclass(frozen=True)
class Redeliver(Task):
    """Ask GitHub to send a webhook again."""

    attempt_id: int

    @property
    def identity(self) -> str:
        return f"redeliver:{self.attempt_id}"


@dataclass(frozen=True)
class SyncInstallations(Task):
    pass


@dataclass(frozen=True)
class Sweep(Task):
    """Remind stale pull requests, and end what has expired."""


def serial_key(task: Task) -> str | None:
    """Tasks with the same key never run at the same time."""
    match task:
        case PullTask():
            return f"{task.repo_id}#{task.pull}"
        case PullChanged() | SummaryDeleted() | Commented() | ButtonPressed():
            return f"{task.repo.id}#{task.pull}"
        case ReadOtherCi() | JudgeMergeGroup():
            return f"{task.repo_id}@{task.sha}"
        case TendAlerts():
            return f"{task.repo_id}!alerts"
        case Bisect():
            return f"{task.repo_id}:bisect"
        case Reported():
            return f"{task.repo_id}@{task.job.sha}"
    return None


def is_debounced(task: Task) -> bool:
    """These read all of their input when they run, so a burst of them needs only the last."""
    return isinstance(task, Refresh | Bisect | ReadOtherCi | JudgeMergeGroup | TendAlerts)
