"""Whether a job's result could change a finding elsewhere, without judging that again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from drci.model import Finding, Job, Status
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

    def is_alike(self, finding: Finding) -> bool:
        return not self.failed.isdisjoint(finding.signatures)


def depends_on_place(finding: Finding, result: Result) -> bool:
    """Finding out where a job ran costs a look-up, and mostly makes no difference."""
    heeds_siblings = News.SIBLING_RESULT in REASONS[finding.reason].changed_by
    return heeds_siblings or result.is_alike(finding) or _is_namesake(result.job, finding)


def _is_namesake(job: Job, finding: Finding) -> bool:
    """It is one of the failed jobs, or the sibling in which the base has the failure."""
    return any(other and other.base_name == job.name for other in (*finding.jobs, finding.proof))


def could_change(finding: Finding, result: Result, place: Place) -> bool:
    """Most pushes to the base change no finding, and must not refresh every pull request."""
    return bool(REASONS[finding.reason].changed_by & _news(finding, result, place))


def _news(finding: Finding, result: Result, place: Place) -> News:
    alike, news = result.is_alike(finding), News.NOTHING
    if alike:
        news |= News.SIGHTING
    if alike and result.job.branch and finding.base_fixed_by:
        news |= News.MOVE
    if not result.flaked.isdisjoint(finding.signatures):
        news |= News.FLAKE
    if place is Place.UP_TO_THE_BASE:
        news |= News.SIBLING_RESULT | (News.BASE_RESULT if alike else News.NOTHING)
    if not _is_namesake(result.job, finding):
        return news
    ended = result.job.finished_at
    if ended and ended <= counted_until([finding.jobs[0], finding.proof]):
        news |= News.COUNTED_RUN
    return news | _news_of_the_base(finding, alike, place)


def _news_of_the_base(finding: Finding, alike: bool, place: Place) -> News:
    if place is Place.ELSEWHERE:
        return News.NOTHING
    if place is Place.UP_TO_THE_BASE:
        return News.BASE_RESULT
    moves_the_fix = (alike or place is Place.LATER) if finding.base_fixed_by else not alike
    news = News.FIX if moves_the_fix else News.NOTHING
    return news | News.LATER_FAILURE if alike else news


def _signatures(jobs: Iterable[Job]) -> set[str]:
    return {failure.signature for job in jobs for failure in job.failures if not failure.vague}
