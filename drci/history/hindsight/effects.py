"""What a config that is tried changes."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from drci.arrange import grouped
from drci.history.hindsight.inputs import Closed, Trial
from drci.model import Finding, Summary
from drci.report.replay.results import Change, Effects, LooseRule, Subject

Difference = tuple[Subject, str | None, str | None, str | None]


def effects_of(trial: Trial, closed: Sequence[Closed]) -> Effects:
    pairs = [(each.summary, each.with_config) for each in closed if each.with_config]
    pulls: dict[Difference, list[int]] = {}
    for old, new in pairs:
        for subject, job, before, after in dict.fromkeys(_compared(old, new)):
            if before != after:
                pulls.setdefault((subject, job, before, after), []).append(old.pull.number)
    changes = [Change(*difference, sorted(numbers)) for difference, numbers in pulls.items()]
    changes.sort(key=lambda each: (list(Subject).index(each.subject), -len(each.pulls)))
    loose = [
        LooseRule(name, len({each.job.key for each in matches}), matches[0].job, matches[0].line)
        for name, matches in grouped(trial.matches, lambda each: each.rule).items()
    ]
    unmatched = [set(new.unmatched_globs) for _, new in pairs if new.jobs]
    never_matched = sorted(set.intersection(*unmatched)) if unmatched else []
    return Effects(trial.path, changes, loose, trial.passing_logs, never_matched)


def _compared(old: Summary, new: Summary) -> Iterator[Difference]:
    yield Subject.ANSWER, None, old.answer, new.answer
    roles = {job.name: job.role for job in new.jobs}
    yield from ((Subject.ROLE, j.name, j.role, roles.get(j.name, j.role)) for j in old.jobs)
    olds, news = _by_job(old), _by_job(new)
    for job in olds | news:
        for before, after in _paired(olds.get(job, []), news.get(job, [])):
            was, now = (each.verdict if each else None for each in (before, after))
            yield Subject.VERDICT, job, was, now
            if before and after and before.failure.category is after.failure.category:
                yield Subject.RULE, job, before.failure.rule, after.failure.rule
            elif before and after:
                yield Subject.CATEGORY, job, before.failure.category, after.failure.category


def _by_job(summary: Summary) -> dict[str, list[Finding]]:
    findings: dict[str, list[Finding]] = {}
    for finding in summary.findings:
        for job in finding.jobs:
            findings.setdefault(job.name, []).append(finding)
    return findings


def _paired(
    olds: Sequence[Finding], news: Sequence[Finding]
) -> Iterator[tuple[Finding | None, Finding | None]]:
    """A rule can give a failure another signature, so those that are left pair up in order."""
    lone, left = [], list(news)
    for old in olds:
        if same := next((new for new in left if set(new.signatures) & set(old.signatures)), None):
            left.remove(same)
            yield old, same
        else:
            lone.append(old)
    yield from zip_longest(lone, left)
