"""Jobs and the runs that they are part of."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto

from drci.model.failures import Failure
from drci.model.messages import Text


@dataclass(frozen=True)
class Cell:
    """One point of a suite's matrix."""

    suite: str
    axes: tuple[tuple[str, str], ...] = ()

    @property
    def name(self) -> str:
        """The words that select this cell: `compression dtype=fp16 ranks=2`."""
        return " ".join([self.suite, *(f"{axis}={value}" for axis, value in self.axes)])


class Provider(StrEnum):
    """The providers that drci itself tells apart. Any other is the name of a CI system."""

    ACTIONS = auto()
    STATUS = auto()
    """A job that is known by its name and link alone."""
    CELL = auto()
    RELAY = auto()
    """A status that links to an Actions run, which shows its log."""
    REPORT = auto()
    """Sent by `drci report`."""


class Status(StrEnum):
    RUNNING = auto()
    PASSED = auto()
    FAILED = auto()
    NOT_RUN = auto()
    CANCELLED = auto()


class Gap(StrEnum):
    """Why a failed job's diagnosis is missing or partial."""

    UNREAD = auto()
    NO_LOG = auto()
    LOG_CUT = auto()
    CRASHED = auto()
    FILE_UNREAD = auto()
    """One of the files that it had to report was broken or too large."""


class Role(StrEnum):
    """What a job's result means for a pull request."""

    REQUIRED = auto()
    OPTIONAL = auto()
    GATE = auto()
    """It only collects the results of other jobs."""


class RoleSource(StrEnum):
    """Where a job's role comes from."""

    DEFAULT = auto()
    CONFIG = auto()
    WORKFLOW_FILE = auto()
    RUN_RESULT = auto()
    PAPERWORK = auto()
    REQUIRED_CHECK = auto()
    OWN_TESTS = auto()
    CI_SYSTEM = auto()


class Doubt(StrEnum):
    """Why a job that did not fail is no pass either."""

    ALL_SKIPPED = auto()
    SWITCHED_OFF = auto()


class Reach(StrEnum):
    """What runs again when a job is rerun."""

    JOB = auto()
    FAILED_IN_STAGE = auto()
    FROM_STAGE = auto()
    """Its whole stage, and those after it."""
    BUILD = auto()


NO_PASS = (Status.FAILED, Status.CANCELLED)
PUSHED_CODE, MANUAL_CODE, BROKEN_RUN_KEY = "push:", "manual:", "run-"
CELL_KEY = "cell-"
CIRCLECI_CODE, BISECT_CODE = "circleci:", "bisect:"
# Some systems mark the statuses of pull requests, and name those of a branch otherwise.
NAMES_ON_BASE = (
    (re.compile(r"^(buildkite/[^/]+)/pr(?=/|$)"), r"\1"),
    (re.compile(r"^(continuous-integration/jenkins)/pr-(?:merge|head)$"), r"\1/branch"),
)


def status_on_base(name: str) -> str:
    for on_pull, on_base in NAMES_ON_BASE:
        name = on_pull.sub(on_base, name)
    return name


@dataclass(frozen=True)
class Job:
    """One execution in any CI system."""

    key: str
    """Unique in its repository, and safe in a URL."""
    name: str
    """The same in every run: `CI / test (fp16)`, or a cell's name."""
    provider: str
    """Who ran it: a `Provider`, or the name of another CI system."""
    status: Status
    sha: str = ""
    code: str = ""
    """Jobs with the same name and the same `code` ran identical code."""
    branch: str | None = None
    """Set only on base evidence: this repository's own runs of a branch, and base cells."""
    pull: int | None = None
    base_sha: str | None = None
    """The tested base, where it is known."""
    run_id: int | None = None
    attempt: int = 1
    started_at: datetime | None = None
    finished_at: datetime | None = None
    url: str | None = None
    """Its page in its own CI system."""
    host: str | None = None
    gpus: int = 0
    cell: Cell | None = None
    backend: str | None = None
    """What a cell said it ran on, such as `nccl` or `gloo`."""
    on_cpu: bool = False
    """A cell that wanted GPUs ran without them."""
    not_run_because: Text | None = None
    experiment: bool = False
    """A run for `/drci compare` or for a bisect: counted there and nowhere else."""
    failures: tuple[Failure, ...] = ()
    flaky_tests: tuple[str, ...] = ()
    gap: Gap | None = None
    skipped_tests: bool = False
    """A step that runs tests was skipped, because an earlier step failed."""
    other_errors: tuple[Failure, ...] = ()
    rules: str = ""
    """A digest of the rules that read its log, and of any older ones that read its reports."""
    description: str = ""
    """What its status on GitHub says."""
    may_fail: bool = False
    """Its CI system lets it fail."""
    reach: Reach = Reach.JOB
    build_url: str | None = None
    """The build of another CI system that it is part of."""
    status_name: str | None = None
    """That of its own status on GitHub, which it replaces."""
    build_names: tuple[str, ...] = ()
    """Those of the statuses of its whole build."""
    log_was_sent: bool = False
    """Its log came from `drci report`, and not from its own CI system."""

    # The rest is worked out for one pull request, and is stored only in its summary.
    role: Role = Role.REQUIRED
    role_source: RoleSource = RoleSource.DEFAULT
    is_chore: bool = False
    """Housekeeping, such as a labeller. Its pass says nothing of the code."""
    stopped_by: tuple[str, ...] = ()
    """The jobs whose failure made this gate fail, or had this job skipped or cancelled."""
    doubt: Doubt | None = None
    twin_of: str | None = None
    """Its stored name, when it is shown under another."""

    @property
    def errors(self) -> tuple[Failure, ...]:
        return (*self.failures, *self.other_errors)

    @property
    def base_name(self) -> str:
        """What the same job is called on the base."""
        name = self.twin_of or self.name
        return status_on_base(name) if self.is_status else name

    @property
    def is_status(self) -> bool:
        """Its result is known only from a commit status, or from another app's check run."""
        return self.provider in (Provider.STATUS, Provider.RELAY) and not self.run_id

    @property
    def is_from_another_system(self) -> bool:
        """drci has it from that system's own API."""
        return self.provider not in tuple(Provider)

    @property
    def has_private_log(self) -> bool:
        """Being able to read the repository gives no right to it."""
        return self.is_from_another_system or self.log_was_sent

    @property
    def is_optional(self) -> bool:
        return self.role is Role.OPTIONAL

    @property
    def is_required_test(self) -> bool:
        """It is required, and is neither a gate nor a chore."""
        return self.role is Role.REQUIRED and not self.is_chore

    @property
    def is_from_push(self) -> bool:
        """It tested its commit as it stands, and not a merge."""
        return self.code.startswith((PUSHED_CODE, MANUAL_CODE))

    @property
    def is_of_bisect(self) -> bool:
        return self.code.startswith(BISECT_CODE)

    @property
    def workflow(self) -> str:
        """Only for CircleCI, whose jobs post under one name from every workflow that runs them."""
        return self.code.split(":", 2)[-1] if self.code.startswith(CIRCLECI_CODE) else ""

    @property
    def is_broken_run(self) -> bool:
        """It stands for a workflow run that ended without a job to say why."""
        return self.key.startswith(BROKEN_RUN_KEY)

    @property
    def can_rerun(self) -> bool:
        return self.provider not in (Provider.STATUS, Provider.RELAY, Provider.REPORT)

    @property
    def gpu_minutes(self) -> float:
        if not (self.started_at and self.finished_at):
            return 0.0
        return self.gpus * (self.finished_at - self.started_at).total_seconds() / 60


@dataclass(frozen=True)
class Run:
    """One attempt of a GitHub Actions workflow run."""

    id: int
    attempt: int
    workflow: str
    path: str
    title: str
    event: str
    sha: str
    head_owner: str
    head_branch: str
    from_fork: bool
    url: str
    created_at: datetime
    started_at: datetime
    conclusion: str | None = None
    """None until it ends."""
    awaits_approval: bool = False

    @property
    def may_be_queued(self) -> bool:
        """Only then does its branch's name show a merge queue. A fork can choose any name."""
        return self.event in ("merge_group", "push") and not self.from_fork
