"""Who may do what."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum, StrEnum, auto

from drci_rerun.commands import (
    Approve,
    Bisect,
    Cancel,
    Command,
    Compare,
    Help,
    Known,
    Mute,
    Refresh,
    Run,
    Unmute,
)


class Role(IntEnum):
    """GitHub's repository roles, weakest first."""

    NONE = auto()
    READ = auto()
    TRIAGE = auto()
    WRITE = auto()
    MAINTAIN = auto()
    ADMIN = auto()

    @classmethod
    def named(cls, name: str) -> "Role":
        """A name that we do not know grants nothing."""
        return cls.__members__.get(name.upper(), cls.NONE)


@dataclass(frozen=True)
class Asker:
    role: Role
    is_author: bool
    written_at: datetime
    """By GitHub's clock, in whole seconds."""
    received_at: datetime
    """By our clock."""


@dataclass(frozen=True)
class Head:
    """The pull request's head at the moment that the command is carried out."""

    sha: str
    from_fork: bool
    approved: bool
    since: datetime | None
    """When we recorded that it last became the head: a commit that is pushed back starts anew."""
    open: bool = True


class Refusal(StrEnum):
    NEEDS_WRITE_ACCESS = auto()
    NEEDS_AUTHOR_OR_WRITE_ACCESS = auto()
    NOT_APPROVED = auto()
    HEAD_MOVED = auto()
    """The head was not recorded before the comment. `approve` with all 40 digits gets past it."""
    NOT_THE_HEAD = auto()
    NEEDS_FULL_SHA = auto()
    CLOSED = auto()


@dataclass(frozen=True)
class Allowed:
    approves: str | None = None
    """The SHA to record as approved."""
    budgeted: bool = False
    """What it starts must fit the GPU budget. Maintainers are not held to it."""


def authorise(command: Command, asker: Asker, head: Head) -> Allowed | Refusal:
    """Code may be started at `head.sha` only, whatever has been pushed since."""
    maintainer = asker.role >= Role.WRITE
    match command:
        case Help() | Mute(me=True) | Unmute(me=True):
            return Allowed()
        case Known() | Approve() | Bisect() if not maintainer:
            return Refusal.NEEDS_WRITE_ACCESS
        case Refresh() | Mute() | Unmute() if asker.role >= Role.TRIAGE:
            return Allowed()
        case _ if not (maintainer or asker.is_author):
            return Refusal.NEEDS_AUTHOR_OR_WRITE_ACCESS
        case Known() | Bisect() | Cancel() | Refresh() | Mute() | Unmute():
            return Allowed()
        case _ if not head.open:
            return Refusal.CLOSED
        case Approve(sha):
            return _approve(sha, asker, head)
    return _start(command, asker, head)


def _approve(sha: str, asker: Asker, head: Head) -> Allowed | Refusal:
    if not head.sha.startswith(sha):
        return Refusal.NOT_THE_HEAD
    # A commit with a chosen short prefix takes seconds to make.
    if sha != head.sha and head.from_fork and not _recorded_before(head, asker):
        return Refusal.NEEDS_FULL_SHA
    return Allowed(approves=head.sha)


def _start(command: Command, asker: Asker, head: Head) -> Allowed | Refusal:
    maintainer = asker.role >= Role.WRITE
    if head.approved or not head.from_fork:
        return Allowed(budgeted=not maintainer)
    if not maintainer or isinstance(command, Compare):
        return Refusal.NOT_APPROVED
    if not _recorded_before(head, asker):
        return Refusal.HEAD_MOVED
    return Allowed(approves=head.sha if isinstance(command, Run) else None)


def _recorded_before(head: Head, asker: Asker) -> bool:
    """Within the comment's own second, the order in which the two reached us decides."""
    end_of_second = asker.written_at.replace(microsecond=0) + timedelta(seconds=1)
    return head.since is not None and head.since < min(end_of_second, asker.received_at)
