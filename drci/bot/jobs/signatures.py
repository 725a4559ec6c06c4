"""When a stored failure gets a new signature, its waiver and its finding's id follow."""

from collections.abc import Sequence
from dataclasses import replace

from drci.bot.scope import Scope
from drci.diagnosis import signed
from drci.model import Failure, Job
from drci.verdict.waivers import covers, extended

JOBS_SIGNED_AT_ONCE = 200
FORMER_NAMES_KEPT = 4


def update_signatures(scope: Scope) -> None:
    """After an upgrade that changes how signatures are made. It needs no log."""
    while jobs := scope.data.jobs.with_old_signatures(JOBS_SIGNED_AT_ONCE):
        for job in jobs:
            failures, others = (tuple(map(signed, of)) for of in (job.failures, job.other_errors))
            hand_over(scope, job, replace(job, failures=failures, other_errors=others))


def hand_over(scope: Scope, old: Job, new: Job) -> Job:
    """Stores `new`, which is a second diagnosis of `old`."""
    pairs = [(_predecessor(each, old.failures, new.failures), each) for each in new.failures]
    waivers = {waiver.signature: waiver for waiver in scope.data.waivers.all()}
    for earlier, failure in pairs:
        if earlier and (waiver := waivers.get(earlier.signature)) and covers(waiver, earlier):
            heir = waivers.get(failure.signature) or replace(waiver, signature=failure.signature)
            scope.data.waivers.save(extended(heir, failure, [new]) if heir.failures else heir)
    new = replace(new, failures=tuple(_remembering(*pair) for pair in pairs))
    scope.data.jobs.save(new)
    return new


def _predecessor(
    failure: Failure, old: Sequence[Failure], new: Sequence[Failure]
) -> Failure | None:
    """The same test, line or complaint. Failing that, one first failure stands for the other."""

    def is_heir(heir: Failure, earlier: Failure) -> bool:
        if heir.tests or earlier.tests:
            return not set(heir.tests).isdisjoint(earlier.tests)
        is_same_complaint = heir.text == earlier.text and set(heir.files) <= set(earlier.files)
        return is_same_complaint or (heir.line is not None and heir.line == earlier.line)

    found = next((earlier for earlier in old if is_heir(failure, earlier)), None)
    is_orphan = bool(old) and not any(is_heir(each, old[0]) for each in new)
    return found or (old[0] if failure is new[0] and is_orphan else None)


def _remembering(earlier: Failure | None, failure: Failure) -> Failure:
    if earlier is None:
        return failure
    names = dict.fromkeys((*earlier.formerly, (earlier.signature, earlier.cause)))
    former = [name for name in names if name != (failure.signature, failure.cause)]
    return replace(failure, formerly=tuple(former[-FORMER_NAMES_KEPT:]))
