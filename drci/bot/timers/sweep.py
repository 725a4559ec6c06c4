"""The hourly sweep: reminders, fixed bases, unread logs, expired waivers and old data."""

from datetime import timedelta

from drci.bot.affected import affected_alerts
from drci.bot.cells import on_base
from drci.bot.evidence import kept
from drci.bot.jobs import unreadable
from drci.bot.jobs.signatures import update_signatures
from drci.bot.notes import RECORDS
from drci.bot.pulls import stale, waivers
from drci.bot.scope import Bot, Scope
from drci.bot.tasks import FollowUps, Sweep, SweepRepo
from drci.model import Pull


def on_sweep(bot: Bot, task: Sweep) -> FollowUps:
    repos = bot.store.repos()
    for data in (bot.store.of(repo.id) for repo in repos):
        data.notes.renew([key for pull in data.pulls.open() for key in _records_of(pull)])
    bot.store.purge(bot.now() - timedelta(days=bot.settings.retention_days))
    bot.store.erase_leftovers()
    bot.store.writes.forget_old()
    return [SweepRepo(repo.id) for repo in repos]


def _records_of(pull: Pull) -> list[str]:
    """Without these, drci would forget what it has written on a pull request that rests."""
    return [record.key(record.subject_of(pull)) for record in RECORDS if record.subject_of]


def on_sweep_repo(scope: Scope, task: SweepRepo) -> FollowUps:
    update_signatures(scope)
    kept.renew(scope)
    follow_ups = waivers.end_expired(scope) + unreadable.ask_for_noted(scope)
    if not scope.bot.shadow:
        follow_ups += (
            stale.candidates(scope) + on_base.look_for_fixes(scope) + affected_alerts(scope)
        )
    return follow_ups
