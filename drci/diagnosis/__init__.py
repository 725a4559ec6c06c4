"""Lines to failures. The rules are data, in rules/*.toml."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from drci.diagnosis.describe.failure import from_rule
from drci.diagnosis.engine import diagnose_log
from drci.diagnosis.marks import Trait
from drci.diagnosis.rulebook import repository_rules, rule_with
from drci.diagnosis.signature import SIGNATURE_VERSION, signed
from drci.diagnosis.sources.annotations import diagnose_text
from drci.diagnosis.sources.junit import beside, diagnose_reports
from drci.logs.log import open_log
from drci.model import Diagnosis, Failure

if TYPE_CHECKING:
    from drci.config import RepoRule
    from drci.logs.junit import JUnitReport

__all__ = [
    "SIGNATURE_VERSION",
    "diagnose",
    "diagnose_junit",
    "diagnose_text",
    "merge_conflict",
    "signed",
]


def diagnose(
    log: Path,
    *,
    rules: "Sequence[RepoRule]" = (),
    failed: bool = False,
    junit: "Sequence[JUnitReport]" = (),
) -> Diagnosis:
    """With `failed`, there is at least one failure. An empty or binary log raises UserError."""
    own_rules = repository_rules(rules)
    with open_log(log) as opened:
        diagnosis = diagnose_log(opened, own_rules, failed=failed)
    return beside(diagnosis, diagnose_reports(junit, own_rules))


def diagnose_junit(report: "JUnitReport", *, rules: "Sequence[RepoRule]" = ()) -> Diagnosis:
    """A failure's `line` is in the report."""
    return diagnose_reports([report], repository_rules(rules))


def merge_conflict() -> Failure:
    """A conflict that only GitHub has told us of, so with no line and no file."""
    return replace(from_rule(rule_with(Trait.FOR_MERGE_CONFLICT), ""), stopped_tests=True)
