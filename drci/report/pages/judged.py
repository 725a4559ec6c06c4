"""A job's failures, each with the entry of the comment that speaks of it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from drci.model import Failure, Job, Status, Summary
from drci.report.layout import Entry
from drci.report.links import signatures_in


@dataclass(frozen=True)
class Judged:
    failure: Failure
    entry: Entry | None = None


def entries_by_job(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """By key, the most important first."""
    by_key = defaultdict(list)
    for entry in entries:
        struck = (key for key, _ in entry.finding.struck) if entry.finding else ()
        for key in dict.fromkeys([*(job.key for job in entry.jobs), *struck]):
            by_key[key].append(entry)
    return dict(by_key)


def jobs_in(summary: Summary | None) -> list[Job]:
    """All that the comment can link to. Those of its findings come without their failures."""
    if summary is None:
        return []
    in_queue = summary.queue_failure.findings if summary.queue_failure else ()
    return [*summary.jobs, *(job for each in (*summary.findings, *in_queue) for job in each.jobs)]


def as_the_comment_has_it(job: Job, summary: Summary | None) -> Job:
    """It tells namesakes apart, and takes no pass for one if every test was skipped."""
    told = next((each for each in jobs_in(summary) if each.key == job.key), job)
    if job.status is Status.PASSED and told.not_run_because:
        job = replace(job, status=told.status, not_run_because=told.not_run_because)
    return replace(job, name=told.name)


def judged_in(job: Job, entries: Sequence[Entry]) -> list[Judged]:
    """In the order of the job's entries; then the failures that none of them speaks of."""
    errors = {error.signature: error for error in reversed(job.errors)}
    judged: dict[str, Judged] = {}
    for entry in entries:
        assert entry.finding
        claimed = [each for each in signatures_in(job, entry.finding) if each not in judged]
        judged |= {each: Judged(errors[each], entry) for each in claimed if each in errors}
        if claimed and errors.keys().isdisjoint(claimed):
            # It stands for what no log shows, such as the part that was cut.
            unseen = replace(entry.failure, signature=claimed[0], line=None, set_aside=())
            judged[unseen.signature] = Judged(unseen, entry)
    rest = (failure for failure in job.failures if failure.signature not in judged)
    return [*judged.values(), *map(Judged, rest)]


def with_signature(signature: str, judged: Sequence[Judged]) -> Judged | None:
    """Or with one that it had before the rules changed."""
    now = (each for each in judged if each.failure.signature == signature)
    formerly = (each for each in judged if signature in dict(each.failure.formerly))
    return next(now, None) or next(formerly, None)


def yet_to_pass(entry: Entry, summary: Summary) -> list[Job]:
    """The newest execution of each of the entry's jobs, unless that is a rerun which passed."""
    newest = {job.name: job for job in summary.jobs}
    pairs = ((job, newest.get(job.name, job)) for job in entry.jobs)
    return [last for job, last in pairs if last.status is not Status.PASSED or last.key == job.key]
