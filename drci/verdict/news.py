"""Whether a job's result could change a finding elsewhere, without judging that again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from functools import cached_property

from drci.model import Finding, Job, Reason, Status, Summary
from drci.verdict.executions import counted_until
from drci.verdict.reasons import REASONS, News


class Place(Enum):
    """Where a job ran, as seen from a finding's base."""

    ELSEWHERE = auto()
    UP_TO_THE_BASE = auto()
    LATER = auto()
    AFTER_THE_FIX = auto()


@dataclass(frozen=True)
class Result:
    """A job that has just ended, or has just been diagnosed."""

    job: Job
    executions: Sequence[Job]
    """Those of its name on identical code, itself included."""

    @cached_property
    def failed(self) -> set[str]:
        return _signatures([self.job])

    @cached_property
    def flaked(self) -> set[str]:
        passed = any(job.status is Status.PASSED for job in self.executions)
        return _signatures(self.executions) if passed else set()

    def is_alike(self, stake: "Stake") -> bool:
        return not self.failed.isdisjoint(stake.signatures)


@dataclass(frozen=True)
class Stake:
    """As much of a finding as it takes to tell which results could change it."""

    reason: Reason
    signatures: tuple[str, ...]
    names: tuple[str, ...]
    """Of the failed jobs, and of the sibling in which the base has the failure."""
    counted_until: datetime
    tested_bases: tuple[str, ...] = ()
    base_fixed_by: str | None = None
    also_in_pull: int | None = None
    traced_cause: str = ""
    """Its cause, where the summary says which commits of the base can have brought that."""
    is_bisected: bool = False


@dataclass(frozen=True)
class Interest:
    """What is stored beside a summary, so that news need not open every summary."""

    head_sha: str
    base_branch: str
    base_sha: str | None = None
    below: int | None = None
    stakes: tuple[Stake, ...] = ()


def interest_of(summary: Summary) -> Interest:
    pull, stakes = summary.pull, tuple(map(stake_of, summary.findings))
    return Interest(pull.head_sha, pull.base_branch, summary.base_sha, pull.below, stakes)


def stake_of(finding: Finding) -> Stake:
    return Stake(
        finding.reason,
        finding.signatures,
        names=tuple(sorted({job.base_name for job in (*finding.jobs, finding.proof) if job})),
        counted_until=counted_until([*finding.jobs[:1], finding.proof]),
        tested_bases=tuple(sorted({job.base_sha for job in finding.jobs if job.base_sha})),
        base_fixed_by=finding.base_fixed_by,
        also_in_pull=finding.also_in_pull,
        traced_cause=finding.failure.cause if finding.origin else "",
        is_bisected=finding.is_bisected,
    )


def depends_on_place(stake: Stake, result: Result) -> bool:
    """Finding out where a job ran costs a look-up, and mostly makes no difference."""
    heeds_siblings = News.SIBLING_RESULT in REASONS[stake.reason].changed_by
    return heeds_siblings or result.is_alike(stake) or result.job.name in stake.names


def could_change(stake: Stake, result: Result, place: Place) -> bool:
    """Most pushes to the base change no finding, and must not refresh every pull request."""
    return bool(REASONS[stake.reason].changed_by & _news(stake, result, place))


def _news(stake: Stake, result: Result, place: Place) -> News:
    alike, news = result.is_alike(stake), News.NOTHING
    if alike:
        news |= News.SIGHTING
    if alike and result.job.branch and stake.base_fixed_by:
        news |= News.MOVE
    if not result.flaked.isdisjoint(stake.signatures):
        news |= News.FLAKE
    if place is Place.UP_TO_THE_BASE:
        news |= News.SIBLING_RESULT | (News.BASE_RESULT if alike else News.NOTHING)
    if result.job.name not in stake.names:
        return news
    ended = result.job.finished_at
    if ended and ended <= stake.counted_until:
        news |= News.COUNTED_RUN
    return news | _news_of_the_base(stake, alike, place)


def _news_of_the_base(stake: Stake, alike: bool, place: Place) -> News:
    if place is Place.ELSEWHERE:
        return News.NOTHING
    if place is Place.UP_TO_THE_BASE:
        return News.BASE_RESULT
    moves_the_fix = (alike or place is Place.LATER) if stake.base_fixed_by else not alike
    news = News.FIX if moves_the_fix else News.NOTHING
    return news | News.LATER_FAILURE if alike else news


def _signatures(jobs: Iterable[Job]) -> set[str]:
    return {failure.signature for job in jobs for failure in job.failures if not failure.vague}
