"""The artifacts of a commit's runs, and the new test files that none of their reports has."""

import re
from collections.abc import Iterable, Sequence

from drci.bot.scope import Scope
from drci.github.payloads import Artifact
from drci.providers.actions.reports import REPORT_NAME, is_refused, read_reports

TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")


def newest_artifacts(scope: Scope, run_ids: Iterable[int]) -> dict[str, Artifact]:
    """By name. A partial rerun leaves the older artifact of the same name in place."""
    found = [each for run_id in run_ids for each in scope.github.workflows.artifacts(run_id)]
    return {each.name: each for each in sorted(found, key=lambda each: (each.created_at, each.id))}


def unreported_test_files(
    scope: Scope, pull: int, artifacts: Sequence[Artifact]
) -> tuple[list[str], list[str]]:
    """The added test files that no JUnit report has, and the artifacts that were not read."""
    candidates = [artifact for artifact in artifacts if REPORT_NAME.search(artifact.name)]
    files = scope.github.pull_files(pull) if candidates else {}
    added = [name for name, change in files.items() if change == "added" and TEST_FILE.search(name)]
    if not added:
        return [], [each.name for each in candidates if is_refused(scope.access, each)]
    reports = read_reports(scope.access, candidates)
    if reports.refused or not reports.junit:
        return [], reports.refused
    return [name for name in added if not any(each.covers(name) for each in reports.junit)], []
