"""The hourly sweep: reminders, fixed bases, expired waivers, old data and outdated signatures."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from drci.bot.cells import queue as cells
from drci.bot.notes import RECORDS
from drci.bot.pulls import stale as reminding
from drci.bot.scope import Bot, Scope
from drci.bot.tasks import FollowUps, Refresh, Sweep, SweepRepo
from drci.diagnosis import signed
from drci.model import Job, Pull, Waiver

JOBS_SIGNED_AT_ONCE = 200


def on_sweep(bot: Bot, task: Sweep) -> FollowUps:
    repos = bot.store.repos()
    for data in (bot.store.of(repo.id) for repo in repos):
        data.notes.renew([key for pull in data.pulls.open() for key in _records_of(pull)])
    bot.store.purge(bot.now() - timedelta(days=bot.settings.retention_days))
    bot.store.erase_leftovers()
    return [SweepRepo(repo.id) for repo in repos]


def _records_of(pull: Pull) -> list[str]:
    """Without these, drci would forget what it has written on a pull request that rests."""
    return [record.key(record.subject_of(pull)) for record in RECORDS if record.subject_of]


def on_sweep_repo(scope: Scope, task: SweepRepo) -> FollowUps:
    update_signatures(scope)
    reminders = reminding.candidates(scope)
    expired = [each for each in scope.data.waivers.all() if each.expires_at <= scope.bot.now()]
    return end_waivers(scope, expired) + reminders + cells.look_for_fixes(scope)


def end_waivers(scope: Scope, waivers: Sequence[Waiver]) -> FollowUps:
    for waiver in waivers:
        scope.data.waivers.remove(waiver)
    standing = {waiver.signature for waiver in scope.data.waivers.all()}
    return [
        Refresh(scope.repo.id, summary.pull.number)
        for summary in scope.data.pulls.open_summaries_with_findings()
        if any(f.issue and not standing.issuperset(f.signatures) for f in summary.findings)
    ]


def update_signatures(scope: Scope) -> None:
    """After an upgrade that changes how signatures are made, history and waivers follow."""
    while jobs := scope.data.jobs.with_old_signatures(JOBS_SIGNED_AT_ONCE):
        waivers = {waiver.signature: waiver for waiver in scope.data.waivers.all()}
        for job in jobs:
            _sign_again(scope, job, waivers)


def _sign_again(scope: Scope, job: Job, waivers: dict[str, Waiver]) -> None:
    failures = tuple(map(signed, job.failures))
    for old, new in zip(job.failures, failures, strict=True):
        if waiver := waivers.get(old.signature):
            scope.data.waivers.save(replace(waiver, signature=new.signature))
    scope.data.jobs.save(replace(job, failures=failures))
