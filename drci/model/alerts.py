"""A repository's lasting troubles, and the issues that tell of them."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto
from hashlib import sha256

from drci.model.failures import Failure
from drci.model.jobs import Job
from drci.model.origins import Origin

TROUBLE_DAYS = 7
"""Hardware faults and flakes count for so long."""


class TroubleKind(StrEnum):
    BREAKAGE = auto()
    HOST = auto()
    FLAKE = auto()
    OVERFLOW = auto()
    """More troubles than may have an issue each."""

    def key(self, subject: str) -> str:
        return f"{self}-{sha256(subject.encode()).hexdigest()[:12]}"


@dataclass(frozen=True)
class Trouble:
    kind: TroubleKind
    subject: str
    """A cause, a host or a test."""
    is_due: bool = True
    """It is bad enough for an issue. One that is open stays so while any of it is left."""
    failure: Failure | None = None
    jobs: tuple[Job, ...] = ()
    """Newest first."""
    pulls: tuple[int, ...] = ()
    """Those that it holds up, or that it struck."""
    origin: Origin | None = None
    others: tuple["Trouble", ...] = ()
    formerly: tuple[str, ...] = ()
    """The subjects that it may have had before its log was understood as it is now."""

    @property
    def key(self) -> str:
        return self.kind.key(self.subject)

    @property
    def name(self) -> str:
        if self.kind is not TroubleKind.BREAKAGE:
            return self.subject
        if not self.failure or self.failure.vague:
            return self.jobs[0].name
        return next(iter(self.failure.tests), self.failure.text)


class AlertState(StrEnum):
    OPEN = auto()
    CLOSED = auto()
    DISMISSED = auto()
    """A person closed or deleted the issue while its trouble lasted."""


@dataclass(frozen=True)
class Alert:
    """What drci remembers of a trouble's issue."""

    kind: TroubleKind
    subject: str
    raised_at: datetime
    issue: int | None = None
    state: AlertState = AlertState.OPEN
    came_back: bool = False
    gone_since: datetime | None = None
    digest: str = ""
    """Of the text that drci last wrote."""
    is_changing: bool = False
    """drci has begun to open or close the issue, and has not heard that it did."""
