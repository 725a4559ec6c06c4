"""Warnings that hold even when CI is green, and the change in coverage."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from drci.bot.jobs.artifacts import newest_artifacts, read_reports, unreported_test_files
from drci.bot.jobs.record import sync_commit, testing_runs
from drci.bot.notes import REMARKS, Remarks
from drci.bot.scope import Scope
from drci.github.payloads import Artifact
from drci.model import Coverage, Job, Provider, Run, Summary
from drci.providers.actions import REPORT_NAME, base_branch_of
from drci.verdict import ran_through

SEARCHED_FOR_COVERAGE = 3


def with_remarks(scope: Scope, summary: Summary) -> Summary:
    """Read when all runs have ended, since a report that is missing may be on its way."""
    runs = list(testing_runs(scope, summary.pull.head_sha))
    if not runs or not all(run.conclusion for run in runs):
        return summary
    ended = [run for run in (*runs, *_base_runs(scope, summary)) if run.conclusion]
    attempts = f"{max(run.id for run in ended)}:{sum(run.attempt for run in ended)}"
    subject = f"{summary.pull.number}:{summary.pull.head_sha}:{summary.base_sha}:{attempts}"
    remarks = scope.data.notes.remember(REMARKS, subject, lambda: _read(scope, summary, runs))
    suites = scope.config.suites.values()
    unreported = tuple(
        file
        for file in remarks.unreported_test_files
        if not any(_may_run(suite.command, file) for suite in suites)
    )
    return replace(summary, **vars(replace(remarks, unreported_test_files=unreported)))


def _may_run(command: str, file: str) -> bool:
    """Cells upload no JUnit. Only a pytest command that names other tests cannot run the file."""
    words = [word.strip("'\"").partition("::")[0].removeprefix("./") for word in command.split()]
    targets = [word for word in words if re.match(r"(?!-|pytest$).*test", word)]
    if "pytest" not in words or not any("/" in target for target in targets):
        return True
    return any(fnmatchcase(file, re.sub(r"\$?\{\w+\}|\$\w+", "*", f"*{t}*")) for t in targets)


def _read(scope: Scope, summary: Summary, runs: Sequence[Run]) -> Remarks:
    artifacts = newest_artifacts(scope, (run.id for run in runs))
    unreported, refused = unreported_test_files(scope, summary.pull.number, [*artifacts.values()])
    if not all(map(_reached_its_tests, summary.jobs)):
        unreported = []
    coverage, unread = _coverage(scope, summary, artifacts)
    return Remarks(tuple(unreported), tuple(sorted({*refused, *unread})), coverage)


def _reached_its_tests(job: Job) -> bool:
    """Otherwise it may be the very job that runs a new test file."""
    return job.provider is not Provider.ACTIONS or ran_through(job)


def _coverage(
    scope: Scope, summary: Summary, of_head: dict[str, Artifact]
) -> tuple[tuple[Coverage, Coverage] | None, list[str]]:
    """Only artifacts of the same name are compared."""
    names = _may_hold_coverage(of_head)
    if not names or not summary.base_sha:
        return None, []
    sync_commit(scope, summary.base_sha)
    of_base = newest_artifacts(scope, (run.id for run in _base_runs(scope, summary)))
    refused = []
    for name in sorted(names & of_base.keys())[:SEARCHED_FOR_COVERAGE]:
        head = read_reports(scope, [of_head[name]])
        base = read_reports(scope, [of_base[name]] if head.coverage else [])
        refused += base.refused + head.refused
        if base.coverage and head.coverage:
            return (base.coverage, head.coverage), refused
    return None, refused


def _may_hold_coverage(names: Collection[str]) -> set[str]:
    """Each look is a download, so many test reports are not searched."""
    reports = set(filter(REPORT_NAME.search, names))
    named = {name for name in names if re.search("cov|cobertura", name, re.I)}
    return named or (reports if len(reports) <= SEARCHED_FOR_COVERAGE else set())


def _base_runs(scope: Scope, summary: Summary) -> list[Run]:
    runs = testing_runs(scope, summary.base_sha) if summary.base_sha else {}
    return [run for run in runs if base_branch_of(run) == summary.base_branch]
