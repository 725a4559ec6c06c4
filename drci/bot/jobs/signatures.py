"""When a stored failure gets a new signature, its waiver and its finding's id follow."""

from collections.abc import Sequence
from dataclasses import replace

from drci.bot.scope import Scope
from drci.diagnosis import signed
from drci.model import Failure, Job, Waiver
from drci.verdict.waivers import extended, in_force

JOBS_SIGNED_AT_ONCE = 200
FORMER_NAMES_KEPT = 4

Pair = tuple[Failure | None, Failure]


def update_signatures(scope: Scope) -> bool:
    """After an upgrade that changes how signatures are made. Says whether there were any."""
    any_were_old = False
    while jobs := scope.data.jobs.with_old_signatures(JOBS_SIGNED_AT_ONCE):
        any_were_old = True
        for job in jobs:
            failures, others = (tuple(map(signed, of)) for of in (job.failures, job.other_errors))
            hand_over(scope, job, replace(job, failures=failures, other_errors=others))
    return any_were_old


def hand_over(scope: Scope, old: Job, new: Job) -> Job:
    """Stores `new`, which is a second diagnosis of `old`."""
    earlier = old.errors
    others = [(_predecessor(each, earlier), each) for each in new.other_errors]
    pairs = [(_predecessor(each, earlier), each) for each in new.failures]
    # Where the rules chose another line as the cause, the one first failure stands for the other.
    if pairs and old.failures and all(was is not old.failures[0] for was, _ in pairs):
        pairs[0] = old.failures[0], new.failures[0]
    _move_waivers(scope, [*pairs, *others], new)
    new = replace(new, failures=_remembering(pairs), other_errors=_remembering(others))
    scope.data.jobs.save(new)
    return new


def _predecessor(failure: Failure, earlier: Sequence[Failure]) -> Failure | None:
    """What stood for the same test, the same line or the same complaint."""

    def fits(other: Failure) -> bool:
        if failure.tests or other.tests:
            return not set(failure.tests).isdisjoint(other.tests)
        has_its_file = not other.files or set(failure.files) <= set(other.files)
        is_same_line = failure.line is not None and failure.line == other.line
        return is_same_line or (failure.text == other.text and has_its_file)

    return next(filter(fits, earlier), None)


def _move_waivers(scope: Scope, pairs: Sequence[Pair], job: Job) -> None:
    standing = in_force(scope.data.waivers.all(), scope.bot.now())
    moved = [(standing.get(was.signature), was, failure) for was, failure in pairs if was]
    for waiver, was, failure in moved:
        if waiver and _was_made_for(waiver, was, failure, job):
            heir = standing.get(failure.signature) or replace(waiver, signature=failure.signature)
            if heir.jobs:
                kept = (each for each in heir.failures if each.signature == failure.signature)
                heir = extended(replace(heir, failures=tuple(kept)), failure, job)
            standing[failure.signature] = heir
            scope.data.waivers.save(heir)


def _was_made_for(waiver: Waiver, was: Failure, failure: Failure, job: Job) -> bool:
    """Another job's second diagnosis must not widen a waiver to what no maintainer has seen."""
    if waiver.jobs:
        return job.key in waiver.jobs
    return bool(failure.tests) or failure.line == was.line or failure.text == was.text


def _remembering(pairs: Sequence[Pair]) -> tuple[Failure, ...]:
    def with_former_names(was: Failure, failure: Failure) -> Failure:
        names = dict.fromkeys((*was.formerly, (was.signature, was.cause)))
        former = [name for name in names if name != (failure.signature, failure.cause)]
        return replace(failure, formerly=tuple(former[-FORMER_NAMES_KEPT:]))

    return tuple(with_former_names(was, failure) if was else failure for was, failure in pairs)
