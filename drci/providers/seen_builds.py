"""When a build must be fetched again, and which of its statuses its jobs replace."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from drci.model import Job, Status
from drci.providers.builds import Build
from drci.verdict.build_links import job_in

# A build of a hundred jobs posts two hundred statuses, and Buildkite allows 50 requests a minute.
BETWEEN_LOOKS = timedelta(minutes=1)
TRUSTED_IN_AN_OUTAGE = timedelta(minutes=10)


@dataclass(frozen=True)
class Seen:
    build: Build
    at: datetime
    news: tuple[str, ...] = ()
    """The keys of the statuses that it then had."""
    is_late: bool = False
    is_outdated: bool = False

    def is_current(self, news: tuple[str, ...], now: datetime) -> bool:
        return self.news == news and not (self.build.is_running and now - self.at > BETWEEN_LOOKS)

    def lags(self, statuses: Sequence[Job] | None) -> bool:
        """It could not be fetched, or is said to be running though its statuses have ended."""
        is_behind = self.build.is_running and statuses and not _any_running(statuses)
        return self.is_late or bool(is_behind and not self.is_outdated)

    def in_an_outage(self, now: datetime) -> "Seen":
        """For a while its jobs count as still running."""
        is_trusted = self.build.is_running and now - self.at < TRUSTED_IN_AN_OUTAGE
        return replace(self if is_trusted else self.outdated(), is_late=True)

    def outdated(self) -> "Seen":
        """The jobs that had ended stay, and the statuses speak for the rest."""
        ended = tuple(each for each in self.build.executions if each.status is not Status.RUNNING)
        return replace(self, build=replace(self.build, executions=ended), is_outdated=True)

    def tells(self, status: Job, is_a_steps_own: bool) -> bool:
        """Whether its jobs say all that the status does. A step may post one about anything."""
        if job_id := job_in(status.url):
            linked = next((e for e in self.build.executions if e.id.startswith(job_id)), None)
            contradicts = (
                linked and linked.status is Status.PASSED and status.status is not Status.PASSED
            )
            return not (is_a_steps_own and contradicts) and bool(linked or not self.is_outdated)
        is_newer = self.is_outdated and (self.build.is_running or status.key not in self.news)
        return not (is_a_steps_own or is_newer) and self.build.accounts_for(status)


def news_in(statuses: Sequence[Job]) -> tuple[str, ...]:
    """One job that starts or passes is no reason to look at once, unless it is the last."""
    quiet = (Status.PASSED, Status.RUNNING) if _any_running(statuses) else ()
    return tuple(sorted(s.key for s in statuses if not (job_in(s.url) and s.status in quiet)))


def _any_running(statuses: Sequence[Job]) -> bool:
    return any(status.status is Status.RUNNING for status in statuses)


def with_status_names(job: Job, statuses: Sequence[Job]) -> Job:
    """From those of its build. Branch protection and earlier commits know it by them."""
    own = (s.name for s in statuses if job_in(s.url) and job_in(s.url) == job_in(job.url))
    wholes = {status.name for status in statuses if not job_in(status.url)}
    return replace(job, status_name=next(own, None), build_names=tuple(sorted(wholes)))
