"""Whose job it is, what the comment says of it, and whether something newer has replaced it."""

from collections.abc import Sequence
from dataclasses import dataclass

from drci.bot.notes import MERGE_GROUP
from drci.model import Job, Pull, Repo, Summary
from drci.report.layout import Entry, report_of_pull
from drci.report.pages.judged import as_the_comment_has_it, entries_by_job
from drci.store import RepoStore


@dataclass(frozen=True)
class Standing:
    pull: Pull | None = None
    summary: Summary | None = None
    entries: Sequence[Entry] = ()
    in_queue: bool = False
    is_outdated: bool = False
    """The pull request has a newer commit."""
    newest: Job | None = None
    """The execution that the summary shows under its name, with its role. It may be this one."""


def standing_of(job: Job, repo: Repo, data: RepoStore, asked_for: Pull | None) -> Standing:
    # Once the entry has landed, the branch's own jobs run on the same commit.
    queued = None if job.branch else data.notes.get(MERGE_GROUP, job.sha)
    if queued and (pull := data.pulls.get(queued.pull)):
        return _in_queue(job, pull, data.pulls.summary(pull.number))
    if (pull := _pull_of(job, repo, data, asked_for)) is None:
        return Standing()
    is_outdated = job.sha not in ("", pull.head_sha)
    if (summary := data.pulls.summary(pull.number)) is None:
        return Standing(pull, is_outdated=is_outdated)
    itself = [each for each in summary.jobs if each.key == job.key]
    name = as_the_comment_has_it(job, summary).name
    namesakes = [each for each in summary.jobs if each.name == name and not job.experiment]
    return Standing(
        pull,
        summary,
        entries_by_job(report_of_pull(summary).entries).get(job.key, ()),
        is_outdated=is_outdated,
        newest=next(iter(itself or namesakes), None),
    )


def _in_queue(job: Job, pull: Pull, summary: Summary | None) -> Standing:
    findings = summary.queue_failure.findings if summary and summary.queue_failure else ()
    entries = entries_by_job(Entry(each.failure, each.jobs, each) for each in findings)
    return Standing(pull, summary, entries.get(job.key, ()), in_queue=True)


def _pull_of(job: Job, repo: Repo, data: RepoStore, asked_for: Pull | None) -> Pull | None:
    """A push to a pull request's own branch is that pull request's too."""
    numbers = [job.pull] if job.pull and not job.branch else data.heads.pulls_with(job.sha)
    if asked_for and asked_for.number in numbers:
        return asked_for
    pulls = filter(None, map(data.pulls.get, numbers if job.branch != repo.default_branch else ()))
    own = (pull for pull in pulls if job.branch in (None, pull.head_branch))
    return max(own, key=lambda p: (p.head_sha == job.sha, p.open, -p.number), default=None)
