"""What lasts long enough to deserve an issue: breakages, faulty hosts and flaky tests."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from drci.history import overview
from drci.history.breakages import Breakage
from drci.model import (
    BY_NAME,
    Alert,
    AlertState,
    Category,
    Finding,
    Summary,
    Trouble,
    TroubleKind,
    Verdict,
)
from drci.store.history import Failed


def of_breakages(broken: Iterable[Breakage], summaries: Sequence[Summary]) -> list[Trouble]:
    """Those that hold up the most pull requests come first."""
    found = []
    for each in (each for each in broken if not each.is_optional):
        key = TroubleKind.BREAKAGE.key(each.key)
        held_up = (
            summary.pull.number
            for summary in summaries
            if any(key in troubles_behind(summary, finding) for finding in summary.findings)
        )
        found.append(
            Trouble(
                TroubleKind.BREAKAGE,
                each.key,
                is_due=not each.may_be_a_flake,
                failure=each.failure,
                jobs=each.jobs,
                pulls=tuple(sorted(held_up)),
                origin=each.origin,
                formerly=_former_causes(each),
            )
        )
    return sorted(found, key=lambda trouble: -len(trouble.pulls))


def _former_causes(breakage: Breakage) -> tuple[str, ...]:
    """A job that did not say why it fails may say so now."""
    failures = (failure for job in breakage.jobs for failure in job.failures)
    own = [breakage.failure, *(failure for failure in failures if failure.cause == breakage.key)]
    causes = (cause for failure in filter(None, own) for _, cause in failure.formerly)
    return (*causes, *(BY_NAME + job.name for job in breakage.jobs))


def of_hosts(failed: Iterable[Failed]) -> Iterator[Trouble]:
    for group in overview.faulty_hosts(failed):
        newest, failure = group.members[0]
        host = newest.job.host or ""
        jobs = {each.job.key: each.job for each, _ in group.members}
        yield Trouble(
            TroubleKind.HOST,
            host,
            is_due=group.spans_pulls,
            failure=failure,
            jobs=tuple(jobs.values()),
            pulls=tuple(group.pulls),
        )


def of_flakes(flakes: Iterable[overview.Flake], threshold: int) -> Iterator[Trouble]:
    """Flakes within one pull request may be its own doing."""
    for flake in flakes:
        jobs = tuple(flake.commits.values())
        pulls = {job.pull for job in jobs}
        yield Trouble(
            TroubleKind.FLAKE,
            flake.name,
            is_due=len(jobs) >= threshold and (len(pulls) > 1 or None in pulls),
            failure=flake.failure,
            jobs=jobs,
            pulls=tuple(sorted(filter(None, pulls))),
        )


def open_issues(alerts: Mapping[str, Alert]) -> dict[str, int | None]:
    return {key: each.issue for key, each in alerts.items() if each.state is AlertState.OPEN}


def troubles_behind(summary: Summary, finding: Finding) -> list[str]:
    """The keys of those that would explain the finding. None explains one that is blamed."""
    failure, branch = finding.failure, summary.base_branch or summary.pull.base_branch
    subjects: Iterable[str]
    if finding.verdict is Verdict.TRUNK and branch == summary.repo.default_branch:
        kind, subjects = TroubleKind.BREAKAGE, () if finding.base_fixed_by else [failure.cause]
    elif failure.category is Category.HARDWARE:
        kind, subjects = TroubleKind.HOST, [job.host for job in finding.jobs if job.host]
    elif finding.verdict is Verdict.FLAKY:
        kind, subjects = TroubleKind.FLAKE, failure.tests or [job.name for job in finding.jobs]
    else:
        return []
    return [kind.key(subject) for subject in subjects]
