"""What happened in a repository, in order: the news that the App would have had."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from drci.bot.standalone.replay.branches import TICK
from drci.bot.standalone.replay.history import History
from drci.bot.standalone.replay.progress import Progress
from drci.bot.standalone.replay.pulls import PastPull
from drci.bot.standalone.replay.runs import SECOND, Attempt
from drci.bot.standalone.replay.selection import has_failed, runs_to_follow
from drci.github.api import Json, ServerError
from drci.github.errors import NotFoundError
from drci.github.payloads import Comment, comment_of, time_of


@dataclass(frozen=True)
class PullMoved:
    at: datetime
    number: int


@dataclass(frozen=True)
class RunMoved:
    at: datetime
    run: Json


@dataclass(frozen=True)
class JobEnded:
    at: datetime
    job: Json


@dataclass(frozen=True)
class OtherCiReported:
    at: datetime
    sha: str


@dataclass(frozen=True)
class Remarked:
    at: datetime
    number: int
    comment: Comment


@dataclass(frozen=True)
class Closing:
    at: datetime
    pull: PastPull


News = PullMoved | RunMoved | JobEnded | OtherCiReported | Remarked | Closing


def timeline(history: History, progress: Progress) -> list[News]:
    """The order of these lists decides between what has the same time."""
    judged = (history.pulls[number] for number in history.judged)
    closings = [Closing(pull.moment, pull) for pull in judged if pull.moment]
    runs = runs_to_follow(history, [each.at for each in closings], progress)
    attempts = list(_attempts(history, runs, progress))
    comments = list(_comments(history, attempts, progress))
    moments = sorted([each.at for each in closings] + [each.at for each in comments])
    news: list[News] = [
        *(each for pull in history.pulls.values() for each in _of_pull(pull, moments[-1])),
        *(each for attempt in attempts for each in _of_attempt(attempt, moments)),
        *(OtherCiReported(at, sha) for sha, times in history.other_ci.items() for at in set(times)),
        *comments,
        *closings,
    ]
    return sorted(news, key=lambda each: each.at)


def _attempts(history: History, runs: Sequence[Json], progress: Progress) -> Iterator[Attempt]:
    for run in progress.through("listing jobs", runs):
        try:
            yield from history.runs.attempts(run)
        except (NotFoundError, ServerError) as error:
            progress.say(f"the run {run['html_url']} is left out: {error}")


def _of_pull(pull: PastPull, end: datetime) -> Iterator[PullMoved]:
    times = [at for at, _ in pull.heads] + ([pull.moment + TICK] if pull.moment else [])
    return (PullMoved(at, pull.number) for at in times if at <= end + TICK)


def _of_attempt(attempt: Attempt, moments: Sequence[datetime]) -> Iterator[News]:
    """Its start and its single jobs matter only if something is judged before it ends."""

    def matters(at: datetime) -> bool:
        following = moments[bisect_left(moments, at) :][:1]
        return not attempt.ended or (bool(following) and following[0] < attempt.ended)

    if matters(begun := attempt.began + SECOND):
        yield RunMoved(begun, attempt.run_at(begun))
    for job in attempt.jobs:
        if job["completed_at"] and matters(at := max(time_of(job["completed_at"]), begun)):
            yield JobEnded(at, job)
    if attempt.ended:
        yield RunMoved(attempt.ended, attempt.run)


def _comments(
    history: History, attempts: Iterable[Attempt], progress: Progress
) -> Iterator[Remarked]:
    """Those that may waive a failure. One that was edited counts from its last edit."""
    failed = {each.run["head_sha"] for each in attempts if has_failed(each.run)}
    pulls = [pull for pull in history.pulls.values() if any(s in failed for _, s in pull.heads)]
    for pull in progress.through("reading comments", pulls):
        until = min(pull.moment or history.end, history.end)
        with suppress(NotFoundError, ServerError):
            for listed in history.archive.pages(f"/issues/{pull.number}/comments", until):
                at, comment = time_of(listed["updated_at"]), comment_of(listed)
                is_bot = (listed["user"] or {}).get("type") == "Bot"
                if at <= until and not is_bot and "known" in comment.body.lower():
                    yield Remarked(at, pull.number, comment)
