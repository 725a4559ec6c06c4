"""Keep stored failures comparable with new ones."""

from dataclasses import replace

from drci.bot.scope import Scope
from drci.diagnosis import signed
from drci.model import Job, Waiver

JOBS_SIGNED_AT_ONCE = 200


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
