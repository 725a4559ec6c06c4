"""Whose failure it is, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto

from drci.model.failures import Difference, Failure
from drci.model.jobs import Job
from drci.model.messages import Text
from drci.model.origins import BisectReport, BisectState, Origin


@dataclass(frozen=True)
class Waiver:
    """A maintainer's word that a signature belongs to an open issue."""

    signature: str
    issue: int
    expires_at: datetime
    jobs: tuple[str, ...] = ()
    """The keys of the waived jobs. The first release kept none, so its waivers cover every place
    and size, and any other error."""
    failures: tuple[Failure, ...] = ()
    """Those that were waived."""
    beside: tuple[str, ...] = ()
    """The signatures of the other errors in their logs."""


@dataclass(frozen=True)
class Comparison:
    """How often a signature came up when its cell was repeated on the base and on the head."""

    base_failed: int
    base_runs: int
    head_failed: int
    head_runs: int
    finished: bool = True
    conclusive: bool = False


class Verdict(StrEnum):
    """Whose failure it is."""

    NEW = auto()
    KNOWN = auto()
    TRUNK = auto()
    INFRA = auto()
    FLAKY = auto()
    UNKNOWN = auto()


class Reason(StrEnum):
    """The ground for a verdict."""

    CONFLICT = auto()
    WAIVED = auto()
    FAILS_ON_BASE = auto()
    INFRA_AWAITING_RERUN = auto()
    INFRA_RERUN_PASSED = auto()
    PASSED_ON_SAME_CODE = auto()
    PASSED_ON_SAME_CODE_ONLY_HERE = auto()
    FLAKY_ELSEWHERE = auto()
    FLAKY_BY_RULE = auto()
    FLAKY_BY_EXPERIMENT = auto()
    NEW_BY_EXPERIMENT = auto()
    ABSENT_ON_BASE = auto()
    REPEATED_ON_RERUN = auto()
    NO_BASE_RESULT = auto()
    BASE_LOOKUP_FAILED = auto()
    NOT_COMPARABLE = auto()
    NO_LOG = auto()
    DIAGNOSIS_CRASHED = auto()
    MOVED_FROM_SIBLING = auto()
    SPREAD_FROM_SIBLING = auto()
    SIBLING_UNSETTLED = auto()
    IN_ADDED_FILE = auto()
    FAILS_IN_OTHER_PULLS = auto()
    FLAKE_STRUCK_TWICE = auto()
    GATE_FAILED = auto()
    ALL_SKIPPED = auto()
    SWITCHED_OFF = auto()
    OTHER_ERROR = auto()


class Remedy(StrEnum):
    """What could change a finding without a change to the pull request."""

    SAME_COMMIT = auto()
    FRESH_MERGE = auto()
    NOTHING = auto()


@dataclass(frozen=True)
class Outbreak:
    """Other people's pull requests have the failure too, and the base's last pass is old."""

    pulls: tuple[int, ...]
    commits: int
    """How many the base has had since that pass, up to the tested one."""
    packages: tuple[tuple[str, str, str], ...] = ()
    """Those installed in another version: the name, the version then, and the version now."""


@dataclass(frozen=True)
class Patch:
    """What a pull request does to one file, by the line numbers of its head."""

    changed: tuple[int, ...] = ()
    """The lines that it adds, and those that now stand where it removed some."""
    digests: tuple[tuple[int, int], ...] = ()
    """Each line that the diff shows, with a digest of its text."""


@dataclass(frozen=True)
class Pointer:
    """A line of the head that a failure points at, in or beside the pull request's changes."""

    path: str
    line: int
    title: Text = Text()
    text: str = ""
    """These two are the failure's."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True)
class Finding:
    """The failures of a pull request that share a cause."""

    id: str
    """Short and stable: people type it in commands."""
    failure: Failure
    """The one that is shown, with the tests of all. It comes from the first of `jobs`."""
    signatures: tuple[str, ...]
    jobs: tuple[Job, ...]
    verdict: Verdict
    reason: Reason
    excused: bool
    remedy: Remedy
    proof: Job | None = None
    """The job that shows the reason: the base's result, the pass, or a flake elsewhere."""
    broken_since: str | None = None
    base_fixed_by: str | None = None
    flakes: int = 0
    """How often it failed and then passed elsewhere, in `runs` recent runs."""
    runs: int = 0
    issue: int | None = None
    alert: int | None = None
    """The issue that drci keeps open for its cause."""
    comparison: Comparison | None = None
    also_in_pull: int | None = None
    """The pull request below in the stack, when it has this failure too."""
    pattern: tuple[tuple[str, str], ...] = ()
    """The axis values that set the failing cells apart from the passing ones."""
    outbreak: Outbreak | None = None
    difference: Difference | None = None
    former_ids: tuple[str, ...] = ()
    """What earlier rules may have called it."""
    pointers: tuple[Pointer, ...] = ()
    struck: tuple[tuple[str, str], ...] = ()
    """Each job's key with the signature of each of its failures here."""
    origin: Origin | None = None
    """Of a failure that the base has too."""
    bisect: BisectReport | None = None

    @property
    def is_bisected(self) -> bool:
        """A bisect of its cause is running."""
        return self.bisect is not None and self.bisect.state is BisectState.RUNNING


def finding_called(id: str, findings: Sequence[Finding]) -> Finding | None:
    """By its id, or else by one that a comment showed before the rules changed."""
    by_former_id = {former: each for each in reversed(findings) for former in each.former_ids}
    return (by_former_id | {each.id: each for each in findings}).get(id)
