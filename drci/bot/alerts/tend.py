"""Bring a repository's issues in line with its troubles."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from itertools import islice

from drci.bot.affected import stamp_evidence
from drci.bot.alerts.find import find_troubles
from drci.bot.alerts.policy import decide, renamed
from drci.bot.jobs.reread import to_go_on
from drci.bot.notes import ALERTS
from drci.bot.pacing import Share, revisit, wait_to_begin, wait_to_write
from drci.bot.pulls import doubts
from drci.bot.pulls.alert_links import linked
from drci.bot.scope import Scope
from drci.bot.tasks import Again, FollowUps, TendAlerts
from drci.github.errors import RefusedError
from drci.github.issues import Issue
from drci.model import Alert, AlertState, Trouble
from drci.report.alerts import alert_marker, render_alert, with_trouble_gone

log = logging.getLogger(__name__)

IN_DOUBT = "alerts"
OWN_ISSUES_SEARCHED = 300
WHEN_THERE_IS_ROOM = Again((60, 300, 900))


def on_tend_alerts(scope: Scope, task: TendAlerts) -> FollowUps:
    if not scope.config.alerts.issues:
        return []
    if later := doubts.look_again(scope, IN_DOUBT, scope.bot.now(), task):
        return later
    if wait_to_begin(scope) or wait_to_write(scope, Share.NEWS):
        return [WHEN_THERE_IS_ROOM]
    summaries = scope.data.pulls.open_summaries_with_findings()
    found = find_troubles(scope, summaries)
    if later := to_go_on(scope, task):
        return later
    before = _stored(scope)
    try:
        _tend(scope, renamed(before, found), found)
    except RefusedError as error:
        _note_refusal(scope, error)
    if (alerts := _stored(scope)) != before:
        stamp_evidence(scope)
    return revisit(scope, (each.pull.number for each in summaries if linked(each, alerts) != each))


def _tend(scope: Scope, stored: Mapping[str, Alert], found: list[Trouble]) -> None:
    """Each alert is stored as soon as it is written."""
    alerts, issues = _as_on_github(scope, stored)
    wanted, present = decide(alerts, found, scope.bot.now())

    def keep(key: str, alert: Alert) -> None:
        if alert != alerts.get(key):
            alerts[key] = alert
            scope.data.notes.put(ALERTS, "", alerts)

    for key, alert in wanted.items():
        issue = issues.get(key)
        if (alert.state is AlertState.OPEN) != (issue is not None):
            state = AlertState.OPEN if issue else AlertState.CLOSED
            keep(key, replace(alert, state=state, is_changing=True))
        try:
            if alert.state is AlertState.OPEN or issue:
                alert = _write(scope, key, alert, present.get(key), issue)
        except RefusedError as error:
            # One issue may be locked. A refusal of a new one would hold for the others too.
            if not alert.issue:
                raise
            _note_refusal(scope, error)
        else:
            keep(key, alert)
    scope.data.notes.put(ALERTS, "", {key: alerts[key] for key in wanted})


def _as_on_github(
    scope: Scope, stored: Mapping[str, Alert]
) -> tuple[dict[str, Alert], dict[str, Issue]]:
    """Also the issues that are open. A person may have closed one, or opened it again."""
    alerts, issues = dict(stored), {}
    for key, alert in stored.items():
        if alert.is_changing:
            if not (issue := _earlier_issue(scope, key, alert)):
                del alerts[key]
                continue
            state = AlertState.OPEN if issue.is_open else AlertState.CLOSED
            alerts[key] = replace(alert, state=state, issue=issue.number, is_changing=False)
        elif alert.issue and alert.state is not AlertState.CLOSED:
            issue = scope.github.issues.get(alert.issue)
            state = AlertState.OPEN if issue and issue.is_open else AlertState.DISMISSED
            alerts[key] = replace(alert, state=state)
        else:
            continue
        if issue and issue.is_open:
            issues[key] = issue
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
    with doubts.noting_doubt(scope, IN_DOUBT):
        if issue is None:
            return replace(alert, issue=scope.github.issues.create(title, body), digest=digest)
        if digest != alert.digest or is_open != issue.is_open:
            scope.github.issues.change(issue, Issue(issue.number, title, body, is_open))
    return replace(alert, issue=issue.number, digest=digest)


def _earlier_issue(scope: Scope, key: str, alert: Alert) -> Issue | None:
    """An answer may have been lost, or our memory of the issue."""
    if alert.issue and (issue := scope.github.issues.get(alert.issue)):
        return issue
    own = islice(scope.github.issues.opened_by(scope.bot.identity.login), OWN_ISSUES_SEARCHED)
    return next((issue for issue in own if issue.body.startswith(alert_marker(key))), None)


def _stored(scope: Scope) -> dict[str, Alert]:
    return scope.data.notes.get(ALERTS) or {}


def _note_refusal(scope: Scope, error: RefusedError) -> None:
    log.warning("cannot write an issue in %s (%s); see drci doctor", scope.repo.name, error)
    # A token keeps the permissions that it was made with.
    scope.github.api.forget_token()
