"""Point each finding at the open issue that drci keeps for its cause."""

from collections.abc import Mapping
from dataclasses import replace

from drci.bot.notes import ALERTS, ALERTS_DUE, ALERTS_GATHER_FOR
from drci.bot.scope import Scope
from drci.bot.tasks import FollowUps, Later, TendAlerts
from drci.history.troubles import open_issues, troubles_behind
from drci.model import Alert, Finding, Summary


def with_alerts(scope: Scope, summary: Summary) -> Summary:
    is_wanted = summary.findings and scope.config.alerts.issues
    return linked(summary, (is_wanted and scope.data.notes.get(ALERTS)) or {})


def news(scope: Scope, last: Summary | None, new: Summary) -> FollowUps:
    """An issue lists the pull requests that link to it. Many of them share one edit."""
    if _issues_in(last) == _issues_in(new) or scope.data.notes.get(ALERTS_DUE):
        return []
    scope.data.notes.put(ALERTS_DUE, "", True)
    return [Later(ALERTS_GATHER_FOR.total_seconds(), TendAlerts(scope.repo.id))]


def _issues_in(summary: Summary | None) -> set[int]:
    findings = summary.findings if summary and summary.pull.open else ()
    return {finding.alert for finding in findings if finding.alert}


def linked(summary: Summary, alerts: Mapping[str, Alert]) -> Summary:
    issues = open_issues(alerts)

    def link(finding: Finding) -> Finding:
        keys = troubles_behind(summary, finding)
        return replace(finding, alert=next((issues[key] for key in keys if key in issues), None))

    return replace(summary, findings=tuple(map(link, summary.findings)))
