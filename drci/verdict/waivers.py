"""Which failures a waiver covers."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from drci.model import Failure, Job, Waiver
from drci.sameness import may_be_same

FAILURES_OF_ONE_WAIVER = 100


class Waivers:
    """Those in force."""

    def __init__(self, waivers: Iterable[Waiver], now: datetime) -> None:
        last_to_expire_last = sorted(waivers, key=lambda waiver: (waiver.expires_at, waiver.issue))
        self._by_signature = {w.signature: w for w in last_to_expire_last if now < w.expires_at}

    def of(self, failure: Failure) -> Waiver | None:
        waiver = self._by_signature.get(failure.signature)
        return waiver if waiver and covers(waiver, failure) else None


def covers(waiver: Waiver, failure: Failure) -> bool:
    """A maintainer has seen this failure, so only a certain difference counts."""
    is_alike = not waiver.failures or any(may_be_same(failure, each) for each in waiver.failures)
    return waiver.signature == failure.signature and is_alike and not failure.vague


def extended(waiver: Waiver, failure: Failure, jobs: Iterable[Job]) -> Waiver:
    """It also covers this failure, with the other errors that came with it in these jobs."""
    beside = (error.signature for job in jobs for error in job.other_errors)
    failures = dict.fromkeys((*waiver.failures, failure))
    return replace(
        waiver,
        failures=tuple(failures)[-FAILURES_OF_ONE_WAIVER:],
        beside=tuple(dict.fromkeys((*waiver.beside, *beside))),
    )
