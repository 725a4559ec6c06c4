"""What a head's artifacts add to its summary, even when CI is green. No verdict depends on it."""

import re
from collections.abc import Collection
from dataclasses import replace
from fnmatch import fnmatchcase

from drci.bot.evidence.assess import Assessment
from drci.bot.jobs.artifacts import newest_artifacts, unreported_test_files
from drci.bot.jobs.record import sync_commit, testing_runs
from drci.bot.notes import REMARKS, Remarks
from drci.bot.scope import Scope
from drci.github.payloads import Artifact
from drci.model import Coverage, Job, Provider, Run
from drci.providers.actions.jobs import base_branch_of
from drci.providers.actions.reports import REPORT_NAME, read_reports
from drci.verdict import ran_through

SEARCHED_FOR_COVERAGE = 3


def remarks_on(scope: Scope, assessed: Assessment) -> Remarks:
    """Read when all runs have ended, since a report that is missing may be on its way."""
    pull, runs = assessed.head.pull, list(assessed.head.runs.values())
    if not (scope.bot.remarks and runs and all(run.conclusion for run in runs)):
        return Remarks()
    ended = [run for run in (*runs, *_base_runs(scope, assessed)) if run.conclusion]
    attempts = f"{max(run.id for run in ended)}:{sum(run.attempt for run in ended)}"
    subject = f"{pull.number}:{pull.head_sha}:{assessed.base_sha}:{attempts}"
    remarks = scope.data.notes.remember(REMARKS, subject, lambda: _read(scope, assessed))
    suites = scope.config.suites.values()
    unreported = tuple(
        file
        for file in remarks.unreported_test_files
        if not any(_may_run(suite.command, file) for suite in suites)
    )
    return replace(remarks, unreported_test_files=unreported)


def _may_run(command: str, file: str) -> bool:
    """Cells upload no JUnit. Only a pytest command that names other tests cannot run the file."""
    words = [word.strip("'\"").partition("::")[0].removeprefix("./") for word in command.split()]
    targets = [word for word in words if re.match(r"(?!-|pytest$).*test", word)]
    if "pytest" not in words or not any("/" in target for target in targets):
        return True
    return any(fnmatchcase(file, re.sub(r"\$?\{\w+\}|\$\w+", "*", f"*{t}*")) for t in targets)


def _read(scope: Scope, assessed: Assessment) -> Remarks:
    artifacts = newest_artifacts(scope, assessed.head.runs)
    unreported, refused = unreported_test_files(
        scope, assessed.head.pull.number, [*artifacts.values()]
    )
    if not all(map(_reached_its_tests, assessed.head.shown)):
        unreported = []
    coverage, unread = _coverage(scope, assessed, artifacts)
    return Remarks(tuple(unreported), tuple(sorted({*refused, *unread})), coverage)


def _reached_its_tests(job: Job) -> bool:
    """Otherwise it may be the very job that runs a new test file."""
    return job.provider != Provider.ACTIONS or ran_through(job)


def _coverage(
    scope: Scope, assessed: Assessment, of_head: dict[str, Artifact]
) -> tuple[tuple[Coverage, Coverage] | None, list[str]]:
    """Only artifacts of the same name are compared."""
    names = _may_hold_coverage(of_head)
    if not names or not assessed.base_sha:
        return None, []
    sync_commit(scope, assessed.base_sha)
    of_base = newest_artifacts(scope, (run.id for run in _base_runs(scope, assessed)))
    refused = []
    for name in sorted(names & of_base.keys())[:SEARCHED_FOR_COVERAGE]:
        head = read_reports(scope.access, [of_head[name]])
        base = read_reports(scope.access, [of_base[name]] if head.coverage else [])
        refused += base.refused + head.refused
        if base.coverage and head.coverage:
            return (base.coverage, head.coverage), refused
    return None, refused


def _may_hold_coverage(names: Collection[str]) -> set[str]:
    """Each look is a download, so many test reports are not searched."""
    reports = set(filter(REPORT_NAME.search, names))
    named = {name for name in names if re.search("cov|cobertura", name, re.I)}
    return named or (reports if len(reports) <= SEARCHED_FOR_COVERAGE else set())


def _base_runs(scope: Scope, assessed: Assessment) -> list[Run]:
    runs = testing_runs(scope, assessed.base_sha) if assessed.base_sha else {}
    return [run for run in runs if base_branch_of(run) == assessed.base_branch]
