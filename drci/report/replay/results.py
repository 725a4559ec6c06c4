"""What a look back at closed pull requests finds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto

from drci.model import Answer, Failure, Finding, Job, Landing, Pull, Reason, Repo, Role, Summary


class Claim(StrEnum):
    """What drci said of a merged pull request."""

    EXCUSE = auto()
    BLAME = auto()
    GREEN = auto()
    """No job failed, so there was nothing to excuse."""


class Standing(StrEnum):
    """What hindsight makes of a claim. Of a pull request's findings, the earliest member counts."""

    REFUTED = auto()
    UNCERTAIN = auto()
    NOT_CHECKABLE = auto()
    HELD = auto()


class Outcome(StrEnum):
    BROKE_BASE = auto()
    REVERTED = auto()
    BASE_PASSED = auto()


class Caveat(StrEnum):
    """Why an outcome is no proof."""

    OTHERS_LANDED = auto()
    SEEN_ONCE = auto()
    COMES_AND_GOES = auto()
    RELANDED = auto()
    NOT_GREEN = auto()
    REVERTED_LATER = auto()


@dataclass(frozen=True)
class WrongCall:
    claim: Claim
    pull: Pull
    outcome: Outcome
    caveat: Caveat | None = None
    finding: Finding | None = None
    job: Job | None = None
    """The pull request's own."""
    failure: Failure | None = None
    before: Job | None = None
    """The base's last result without the failure."""
    after: Job | None = None
    """The base's first result with the change."""
    revert: Landing | None = None

    @property
    def standing(self) -> Standing:
        return Standing.UNCERTAIN if self.caveat else Standing.REFUTED


@dataclass(frozen=True)
class Hindsight:
    tallies: Mapping[Claim, Counter[Standing]]
    """A merged pull request counts once for each kind of claim that was made of it."""
    wrong_calls: Sequence[WrongCall]
    """The refuted come before the uncertain."""


class Lack(StrEnum):
    """Why an answer is `unknown`, where no finding says so."""

    HELD_BY_BASE = auto()
    CANCELLED = auto()
    TESTS_DID_NOT_RUN = auto()
    NOTHING_RAN = auto()
    NO_USABLE_RESULT = auto()


@dataclass(frozen=True)
class Replayed:
    summary: Summary
    closed_at: datetime
    expired: bool
    """Its answer is `unknown`, and a log that could have settled it is gone."""
    unknown_because: tuple[Reason | Lack, ...] = ()


@dataclass(frozen=True)
class Cost:
    """Of some reruns."""

    reruns: int = 0
    hours: float = 0
    gpu_hours: float = 0


@dataclass(frozen=True)
class Waste:
    futile: Cost
    """By drci's verdict they could not help, and they failed again."""
    confirming: Cost
    """They failed again too, but drci would have offered them."""
    by_job: Mapping[str, Cost]
    """The futile ones, the costliest first."""
    knows_gpus: bool


@dataclass(frozen=True)
class Roles:
    globs: Mapping[Role, Sequence[str]]
    left_out: Sequence[str]
    """Jobs that are required where they run, but that not every pull request may run."""


class Subject(StrEnum):
    ANSWER = auto()
    VERDICT = auto()
    CATEGORY = auto()
    RULE = auto()
    ROLE = auto()


@dataclass(frozen=True)
class Change:
    subject: Subject
    job: str | None
    before: str | None
    after: str | None
    """None where there is no such finding, or no rule."""
    pulls: Sequence[int]


@dataclass(frozen=True)
class LooseRule:
    """It matches the logs of jobs that passed."""

    name: str
    jobs: int
    example: Job
    line: str


@dataclass(frozen=True)
class Effects:
    """Of a config that was tried."""

    path: str
    changes: Sequence[Change]
    loose_rules: Sequence[LooseRule]
    passing_logs: int
    unmatched_globs: Sequence[str]


class Void(StrEnum):
    """Why there is little or nothing to say."""

    NO_PULLS = auto()
    NONE_REPLAYED = auto()
    NO_CI = auto()
    ONLY_EXPIRED = auto()


@dataclass(frozen=True)
class Review:
    repo: Repo
    pulls: Sequence[Replayed]
    """The last to close comes first."""
    left_out: Mapping[int, str]
    void: Void | None
    hindsight: Hindsight
    waste: Waste
    roles: Roles
    effects: Effects | None

    @property
    def expired(self) -> list[int]:
        return [each.summary.pull.number for each in self.pulls if each.expired]

    @property
    def answers(self) -> Counter[Answer]:
        """Without the expired."""
        return Counter(each.summary.answer for each in self.pulls if not each.expired)

    @property
    def unknown(self) -> list[tuple[Reason | Lack, list[int]]]:
        """The commonest reason first. A pull request may have several."""
        reasons = Counter(why for each in self.pulls for why in each.unknown_because)
        return [
            (why, [each.summary.pull.number for each in self.pulls if why in each.unknown_because])
            for why, _ in reasons.most_common()
        ]

    @property
    def is_empty(self) -> bool:
        """One sentence says it all."""
        return self.void is not None and (self.void is not Void.ONLY_EXPIRED or not self.answers)
