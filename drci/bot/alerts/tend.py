"""Bring a repository's issues in line with its troubles."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from hashlib import sha256
from itertools import islice

from drci.bot.affected import stamp_evidence
from drci.bot.alerts.policy import decide
from drci.bot.evidence.broken import broken_on
from drci.bot.notes import ALERTS
from drci.bot.pacing import Share, revisit, wait_to_begin, wait_to_write
from drci.bot.pulls import doubts
from drci.bot.pulls.alert_links import linked
from drci.bot.scope import Scope
from drci.bot.tasks import Again, FollowUps, TendAlerts
from drci.github.errors import RefusedError
from drci.github.issues import Issue
from drci.history import troubles
from drci.model import TROUBLE_DAYS, Alert, AlertState, Summary, Trouble
from drci.report.alerts import alert_marker, render_alert, with_trouble_gone

log = logging.getLogger(__name__)

IN_DOUBT = "alerts"
OWN_ISSUES_SEARCHED = 300
MOST_FAILED_JOBS, PASSED_JOBS_SEARCHED = 5000, 50_000
WHEN_THERE_IS_ROOM = Again((60, 300, 900))


def on_tend_alerts(scope: Scope, task: TendAlerts) -> FollowUps:
    if not scope.config.alerts.issues:
        return []
    if later := doubts.look_again(scope, IN_DOUBT, scope.bot.now(), task):
        return later
    if wait_to_begin(scope) or wait_to_write(scope, Share.NEWS):
        return [WHEN_THERE_IS_ROOM]
    summaries = scope.data.pulls.open_summaries_with_findings()
    stored = scope.data.notes.get(ALERTS) or {}
    alerts = _tend(scope, stored, _troubles(scope, summaries))
    if alerts != stored:
        stamp_evidence(scope)
    return revisit(scope, (each.pull.number for each in summaries if linked(each, alerts) != each))


def _troubles(scope: Scope, summaries: Sequence[Summary]) -> list[Trouble]:
    history, since = scope.data.history, scope.bot.now() - timedelta(days=TROUBLE_DAYS)
    failed = history.failed(history.start_of_newest_failed(since, MOST_FAILED_JOBS))
    failed = [each for each in failed if not each.job.experiment]
    passed = history.passed_after_retrying_tests(since, PASSED_JOBS_SEARCHED)
    passed = [job for job in passed if not job.experiment]
    return [
        *troubles.of_breakages(broken_on(scope.data, scope.repo.default_branch), summaries),
        *troubles.of_hosts(failed),
        *troubles.of_flakes(failed, passed, scope.config.alerts.flakes),
    ]


def _tend(scope: Scope, stored: Mapping[str, Alert], found: list[Trouble]) -> dict[str, Alert]:
    """Returns the alerts as they now stand. Each is stored as soon as it is written."""
    alerts, issues = _as_on_github(scope, stored)
    wanted, present = decide(alerts, found, scope.bot.now())
    alerts = {key: alert for key, alert in alerts.items() if key in wanted}
    for key, alert in wanted.items():
        try:
            if alert.state is AlertState.OPEN or key in issues:
                alert = _write(scope, key, alert, present.get(key), issues.get(key))
        except RefusedError as error:
            log.warning("cannot write an issue in %s (%s); see drci doctor", scope.repo.name, error)
            # A token keeps the permissions that it was made with.
            scope.github.api.forget_token()
            if key in issues:
                continue
            break
        if alert != alerts.get(key):
            alerts[key] = alert
            scope.data.notes.put(ALERTS, "", alerts)
    scope.data.notes.put(ALERTS, "", alerts)
    return alerts


def _as_on_github(
    scope: Scope, stored: Mapping[str, Alert]
) -> tuple[dict[str, Alert], dict[str, Issue]]:
    """Also the issues that are open. A person may have closed one, or opened it again."""
    alerts, issues = dict(stored), {}
    for key, alert in stored.items():
        if alert.issue and alert.state is not AlertState.CLOSED:
            issue = scope.github.issues.get(alert.issue)
            if issue and issue.is_open:
                issues[key] = issue
            state = AlertState.OPEN if key in issues else AlertState.DISMISSED
            alerts[key] = replace(alert, state=state)
    return alerts, issues


def _write(
    scope: Scope, key: str, alert: Alert, trouble: Trouble | None, issue: Issue | None
) -> Alert:
    is_open = alert.state is AlertState.OPEN
    issue = issue or _earlier_issue(scope, key, alert)
    if trouble:
        title, body = render_alert(trouble, scope.repo, scope.style, scope.config.alerts)
    else:
        assert issue
        title, body = issue.title, with_trouble_gone(key, alert, issue.body, scope.style)
    digest = sha256(f"{title}\n{body}".encode()).hexdigest()
    if issue is None:
        with doubts.noting_doubt(scope, IN_DOUBT):
            return replace(alert, issue=scope.github.issues.create(title, body), digest=digest)
    if digest != alert.digest or is_open != issue.is_open:
        scope.github.issues.change(issue, Issue(issue.number, title, body, is_open))
    return replace(alert, issue=issue.number, digest=digest)


def _earlier_issue(scope: Scope, key: str, alert: Alert) -> Issue | None:
    """An answer may have been lost, or our memory of the issue."""
    if alert.issue:
        return scope.github.issues.get(alert.issue)
    own = islice(scope.github.issues.opened_by(scope.bot.identity.login), OWN_ISSUES_SEARCHED)
    return next((issue for issue in own if issue.body.startswith(alert_marker(key))), None)
