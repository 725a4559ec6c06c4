"""Which troubles have an open issue. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from drci.model import Alert, AlertState, Trouble, TroubleKind

MOST_OF_A_KIND = 5
"""So many issues may be open, and so many may be new in a day."""
DAY = timedelta(days=1)
REMEMBERED_FOR = timedelta(days=30)
OVERFLOW = Trouble(TroubleKind.OVERFLOW, "")


def decide(
    alerts: Mapping[str, Alert], troubles: Sequence[Trouble], now: datetime
) -> tuple[dict[str, Alert], dict[str, Trouble]]:
    """The alerts as they should be, and the troubles that they tell of, both by key."""
    present = {trouble.key: trouble for trouble in troubles}
    wanted = {
        key: _aged(alert, key in present, now)
        for key, alert in alerts.items()
        if key != OVERFLOW.key
    }
    left_out = []
    for trouble in troubles:
        if trouble.is_due and _is_untold(wanted.get(trouble.key)):
            if _has_room(trouble, wanted, now):
                wanted[trouble.key] = _raised(trouble, wanted.get(trouble.key), now)
            else:
                left_out.append(trouble)

    if OVERFLOW.key in alerts:
        wanted[OVERFLOW.key] = _aged(alerts[OVERFLOW.key], bool(left_out), now)
    if left_out:
        present[OVERFLOW.key] = replace(OVERFLOW, others=tuple(left_out))
        if _is_untold(wanted.get(OVERFLOW.key)):
            wanted[OVERFLOW.key] = _raised(OVERFLOW, wanted.get(OVERFLOW.key), now)
    return {key: each for key, each in wanted.items() if not _is_old(each, now)}, present


def renamed(alerts: Mapping[str, Alert], troubles: Sequence[Trouble]) -> dict[str, Alert]:
    """A trouble keeps its issue when new rules give it another name."""
    alerts, present = dict(alerts), {trouble.key for trouble in troubles}
    for trouble in troubles:
        for key in map(trouble.kind.key, trouble.formerly):
            is_free = key not in present and not _is_untold(alerts.get(key))
            if is_free and _is_untold(alerts.get(trouble.key)):
                alerts[trouble.key] = replace(alerts.pop(key), subject=trouble.subject)
    return alerts


def _aged(alert: Alert, is_present: bool, now: datetime) -> Alert:
    """What has come back once, or was dismissed, is over only after a quiet day."""
    if alert.state is AlertState.CLOSED:
        return replace(alert, gone_since=alert.gone_since or now)
    if is_present:
        return replace(alert, gone_since=None)
    gone_since = alert.gone_since or now
    is_wary = alert.came_back or alert.state is AlertState.DISMISSED
    state = alert.state if is_wary and now - gone_since < DAY else AlertState.CLOSED
    return replace(alert, state=state, gone_since=gone_since)


def _is_untold(alert: Alert | None) -> bool:
    return alert is None or alert.state is AlertState.CLOSED


def _has_room(trouble: Trouble, alerts: Mapping[str, Alert], now: datetime) -> bool:
    alike = [alert for alert in alerts.values() if alert.kind is trouble.kind]
    are_open = sum(alert.state is AlertState.OPEN for alert in alike)
    are_new = 0 if trouble.key in alerts else sum(now - each.raised_at < DAY for each in alike)
    return max(are_open, are_new) < MOST_OF_A_KIND


def _raised(trouble: Trouble, earlier: Alert | None, now: datetime) -> Alert:
    if earlier:
        return replace(earlier, state=AlertState.OPEN, came_back=True, gone_since=None)
    return Alert(trouble.kind, trouble.subject, raised_at=now)


def _is_old(alert: Alert, now: datetime) -> bool:
    return alert.state is AlertState.CLOSED and now - (alert.gone_since or now) > REMEMBERED_FOR
