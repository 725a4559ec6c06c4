"""Every note that the bot keeps. A CI system declares the caches that only it uses.

Names and types are a stored format. A comment says what each note is filed under.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import attrgetter

from drci.bot.tasks import MergeQueued
from drci.github.repository import Blob
from drci.logs.skim import Skim
from drci.model import (
    Alert,
    BisectReport,
    Commit,
    Coverage,
    Landing,
    Patch,
    Pull,
    QueueFailure,
    Staleness,
)
from drci.report.notices import Reply
from drci.store.notes import Cache, Record

# A webhook drops each note that lasts this long. The limit covers one that never came.
UNTIL_A_WEBHOOK = timedelta(minutes=10)
ALERTS_GATHER_FOR = timedelta(minutes=1)


@dataclass(frozen=True)
class Written:
    """What GitHub holds of a comment or a check run."""

    id: int | None = None
    digest: str = ""
    completed: bool = False


@dataclass(frozen=True)
class Edits:
    """How often a summary was written while CI ran on its head."""

    head_sha: str
    count: int
    last_at: datetime


@dataclass(frozen=True)
class Reminder:
    sha: str
    tested_at: datetime
    staleness: Staleness
    standing: bool = True


@dataclass(frozen=True)
class Queued:
    """A pull request's newest entry in the merge queue, and the head that it was made from."""

    entry_sha: str
    head_sha: str


@dataclass(frozen=True)
class KeptSetup:
    """The default branch's config and workflow files, for readers that may not ask GitHub."""

    config: str
    workflows: tuple[Blob, ...]
    changed_at: dict[str, datetime]
    """By path, for the workflow files that drci has seen change."""


@dataclass(frozen=True)
class Bisection:
    """A search for the commit that brought a cause to a branch."""

    id: str
    branch: str
    cause: str
    cell: str
    start: str
    """A commit on which the cell has the cause."""
    asked_in: int | None = None
    asked_by: str = ""
    ended: BisectReport | None = None

    @property
    def subject(self) -> str:
        return bisection_subject(self.branch, self.cause)


@dataclass(frozen=True)
class Remarks:
    unreported_test_files: tuple[str, ...] = ()
    refused_artifacts: tuple[str, ...] = ()
    coverage: tuple[Coverage, Coverage] | None = None


def bisection_subject(branch: str, cause: str) -> str:
    return f"{branch}:{cause}"


def check_subject(sha: str, external_id: object) -> str:
    return f"{sha}:{external_id}"


def _check_of(pull: Pull) -> str:
    return check_subject(pull.head_sha, pull.number)


# By pull request. One with a COMMENT has earned a comment, even if it has none at the moment.
COMMENT = Record("comment", Written, attrgetter("number"))
CHECK = Record("check", Written, _check_of)
REMINDER = Record("reminder", Reminder, attrgetter("number"))
CALLED_OFF = Record("retries-called-off", tuple[str, ...], attrgetter("number"))
QUEUED = Record("queued", Queued, attrgetter("number"))
QUEUE_FAILURE = Record("queue-failure", QueueFailure, attrgetter("number"))
# By pull request, until its summary is next published: a person waits for it; when it is due.
ASKED = Record("asked", bool)
OWED_AT = Record("owed-at", datetime)
# By pull request, or by `@` and a merge-queue entry's commit.
IN_DOUBT_SINCE = Record("in-doubt-since", datetime)
# By command in a comment, or by press of a button.
ANSWERS = Record("answers", tuple[Reply, ...])
# By job.
DISPATCHED_AT = Record("dispatched-at", datetime)
UNREAD_SINCE = Record("unread-since", datetime)
# By commit.
MERGE_GROUP = Record("merge-group", MergeQueued)
DEQUEUED = Record("dequeued", bool)
# One for each repository, by the key of each trouble.
ALERTS = Record("alerts", dict[str, Alert])
# By branch: its commits, newest first.
LINEAGE = Record("lineage", tuple[Landing, ...])
# By branch.
KEPT_SETUP = Record("kept-setup", KeptSetup)
# By branch and cause.
BISECTION = Record("bisection", Bisection)
# One for each repository, and one for the App.
RECONCILED_AT = Record("reconciled-at", datetime)

# One for each repository.
CONFIG_FILE = Cache("config", str, UNTIL_A_WEBHOOK)
DISABLED_WORKFLOWS = Cache("disabled-workflows", tuple[str, ...], timedelta(minutes=10))
ALERTS_DUE = Cache("alerts-due", bool, ALERTS_GATHER_FOR)
JOB_NAMES = Cache("job-names", tuple[str, ...], timedelta(hours=1))
# By blob.
WORKFLOW_FILE = Cache("workflow-file", str)
# By run: the keys of the required jobs that had not ended, in a run that has optional ones.
REQUIRED_IN_RUN = Cache("required-in-run", tuple[str, ...])
# By commit.
TREE = Cache("tree", str)
ANCESTRY = Cache("ancestry", tuple[Commit, ...])
SEARCHED = Cache("searched", bool, timedelta(minutes=10))
STATUSES_SYNCED = Cache("statuses-synced", bool, timedelta(minutes=10))
SYNCED = Cache("synced", bool, timedelta(days=1))
# By commit: how many of its ended check runs were no stored job, when its jobs were last listed.
OTHER_CHECKS = Cache("other-checks", int)
# By branch, and by branch and commit or job name.
RECENT_HISTORY = Cache("recent-history", tuple[Commit, ...], UNTIL_A_WEBHOOK)
WORKFLOW_FILES = Cache("workflow-files", tuple[Blob, ...], UNTIL_A_WEBHOOK)
REQUIRED_CHECKS = Cache("required-checks", tuple[str, ...], timedelta(minutes=10))
MERGE_BASE = Cache("merge-base", str)
LANDED_PULL = Cache("landed-pull", int)
IS_ON_BRANCH = Cache("is-on-branch", bool)
SOUGHT_IN_LINEAGE = Cache("sought-in-lineage", bool)
LOOKED_FOR_FIX = Cache("looked-for-fix", bool, timedelta(hours=6))
# By job, and by job and tests.
UNREADABLE = Cache("unreadable", bool, timedelta(days=1))
CLAIMED_BASE = Cache("claimed-base", str)
SKIM = Cache("skim", Skim)
SEEN_TO_PASS = Cache("seen-to-pass", tuple[str, ...])
# Each holds the digest of some rules. By job name, or with none for the waivers; and by job.
REREAD = Cache("reread", str, timedelta(days=1))
REREAD_IN_VAIN = Cache("reread-in-vain", str, timedelta(days=1))
# By pull request.
EDITS = Cache("edits", Edits)
AWAITS_OTHER_CI = Cache("awaits-other-ci", bool, timedelta(days=1))
FETCHED_HEAD = Cache("fetched-head", str, UNTIL_A_WEBHOOK)
NEXT_LOOK = Cache("next-look-for-conflict", datetime)
# By pull request and head.
PULL_CHANGES = Cache("pull-changes", dict[str, str])
PULL_PATCHES = Cache("pull-patches", dict[str, Patch])
ON_BOTH_SIDES = Cache("changed-on-both-sides", tuple[str, ...], timedelta(hours=1))
REMARKS = Cache("remarks", Remarks)
LOOKED_AT = Cache("looked-at", bool, timedelta(hours=23))
# By head and tested base: the files that the base changed since they parted.
CHANGED_ON_BASE = Cache("changed-on-base", tuple[str, ...])
# By check run: the `path:line` of each of its annotations.
ANNOTATED = Cache("annotated", tuple[str, ...])
# By purpose.
BOOKED_UNTIL = Cache("sweep-booked-until", datetime)
# One for each repository: it changes whenever a result or a waiver that findings may rest on does.
EVIDENCE_STAMP = Cache("evidence-stamp", str)

RECORDS = [note for note in list(globals().values()) if isinstance(note, Record)]
