"""What drci would have said of past pull requests, each with only the evidence of its time.

`archive` fetches and caches, `history` puts that in order, and `view` shows it as it stood at a
moment. In `reenact`, the App's own tasks live through the `timeline` and see only that view.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from drci.bot.evidence.setup import workflows_of
from drci.bot.standalone.replay.archive import Archive, Halt
from drci.bot.standalone.replay.files import GONE
from drci.bot.standalone.replay.history import History, load_history
from drci.bot.standalone.replay.matches import rule_matches
from drci.bot.standalone.replay.progress import Progress
from drci.bot.standalone.replay.reenact import Reenactment
from drci.bot.standalone.replay.timeline import timeline
from drci.history.hindsight import Closed, Past, Trial
from drci.model import Gap, Job
from drci.settings import Settings
from drci.store import RepoStore, Store

# GitHub's default. It sometimes answers for an expired log as for one that never was.
LOGS_LAST = timedelta(days=90)


def replay(
    archive: Archive,
    settings: Settings,
    last: int,
    tried: tuple[Trial, bytes] | None,
    progress: Progress,
) -> tuple[Past, RepoStore]:
    """Also the store, with the jobs up to today. `tried` is another config, and its file."""
    try:
        if history := load_history(archive, last, progress):
            return _replay(history, settings, tried, progress)
    except Halt as halt:
        raise halt.cause from None
    nothing = Store("sqlite://", lambda: archive.today).of(archive.repo.id)
    return Past(archive.repo, [], {}, trial=tried[0] if tried else None), nothing


def _replay(
    history: History, settings: Settings, tried: tuple[Trial, bytes] | None, progress: Progress
) -> tuple[Past, RepoStore]:
    news = timeline(history, progress)
    own = Reenactment(history, settings, None, progress)
    own.play("replaying events", news)
    own.come_to_today()
    closed = [
        Closed(summary, moment.replace(microsecond=0))
        for number, summary in reversed(own.summaries.items())
        if number in history.replayed and (moment := history.pulls[number].moment)
    ]
    for error in dict.fromkeys(filter(None, (each.summary.config_error for each in closed))):
        progress.say(f"some pull requests are judged without the config of their time: {error}")
    scope = own.scope
    past = Past(
        history.archive.repo,
        closed,
        {name: branch.line[::-1] for name, branch in history.branches.items()},
        config=scope.config,
        has_runs=any(history.runs.on(each.summary.pull.head_sha) for each in closed),
        expired=frozenset(job.key for job in _expired(history, scope.data)),
        left_out={n: why for n, why in own.left_out.items() if n in history.replayed},
        workflows=tuple(workflows_of(scope, scope.repo.default_branch)[0].values()),
    )
    if tried:
        trial, text = tried
        other = Reenactment(history, settings, text, progress)
        other.play(f"replaying events with {trial.path}", news)
        jobs = (job for each in closed for job in each.summary.jobs)
        matches, searched = rule_matches(other.scope, trial.config, jobs, progress)
        both = [replace(c, with_config=other.summaries.get(c.summary.pull.number)) for c in closed]
        past = replace(
            past, closed=both, trial=replace(trial, matches=matches, passing_logs=searched)
        )
    return past, scope.data


def _expired(history: History, data: RepoStore) -> Iterator[Job]:
    """The failed jobs whose logs have expired."""
    too_old = history.archive.today - LOGS_LAST
    for job_id, status in history.files.missing_logs.items():
        job = data.jobs.get(f"actions-{job_id}")
        if (
            job
            and job.gap is Gap.NO_LOG
            and (status == GONE or (job.finished_at or too_old) < too_old)
        ):
            yield job
