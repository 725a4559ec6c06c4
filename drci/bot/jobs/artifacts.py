"""JUnit and coverage reports that runs uploaded, and the warnings that follow from them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from drci.bot.scope import Scope
from drci.github.errors import NotFoundError
from drci.github.payloads import Artifact
from drci.logs.artifact import read_artifact
from drci.logs.junit import JUnitReport
from drci.model import Coverage, UserError
from drci.providers.actions import ARTIFACT_BYTES, REPORT_NAME
from drci.store.notes import Cache

TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
MOST_ARTIFACTS = 100
REFUSED = Cache("refused-artifact", bool)


@dataclass
class Reports:
    junit: list[JUnitReport] = field(default_factory=list)
    coverage: Coverage | None = None
    refused: list[str] = field(default_factory=list)


def read_reports(scope: Scope, artifacts: Iterable[Artifact]) -> Reports:
    reports = Reports()
    with TemporaryDirectory(prefix="drci-") as folder:
        path = Path(folder) / "artifact.zip"
        for index, artifact in enumerate(artifacts):
            fits = index < MOST_ARTIFACTS and artifact.size <= ARTIFACT_BYTES
            try:
                if fits and scope.github.workflows.save_artifact(artifact.id, path, ARTIFACT_BYTES):
                    content = read_artifact(path)
                    reports.junit += content.reports
                    reports.coverage = reports.coverage or content.coverage
                    continue
            except (NotFoundError, UserError):
                pass
            scope.data.notes.put(REFUSED, artifact.id, True)
            reports.refused.append(artifact.name)
    return reports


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
        return [], [each.name for each in candidates if _is_refused(scope, each)]
    reports = read_reports(scope, candidates)
    if reports.refused or not reports.junit:
        return [], reports.refused
    return [name for name in added if not any(each.covers(name) for each in reports.junit)], []


def _is_refused(scope: Scope, artifact: Artifact) -> bool:
    """Without downloading it."""
    return artifact.size > ARTIFACT_BYTES or bool(scope.data.notes.get(REFUSED, artifact.id))
