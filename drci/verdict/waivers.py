"""Which failures a waiver covers."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from drci.model import Failure, Job, Waiver
from drci.sameness import differs_only_in_values

Item = TypeVar("Item")

JOBS_OF_ONE_WAIVER = 100


def in_force(waivers: Iterable[Waiver], now: datetime) -> dict[str, Waiver]:
    """By signature."""
    last_to_expire_last = sorted(waivers, key=lambda waiver: (waiver.expires_at, waiver.issue))
    return {waiver.signature: waiver for waiver in last_to_expire_last if now < waiver.expires_at}


def waiver_of(failure: Failure, standing: Mapping[str, Waiver]) -> Waiver | None:
    waiver = standing.get(failure.signature)
    return waiver if waiver and _covers(waiver, failure) else None


def _covers(waiver: Waiver, failure: Failure) -> bool:
    """A maintainer has seen this failure, and accepts it with other values too."""
    is_alike = not waiver.jobs or any(
        differs_only_in_values(failure, each) for each in waiver.failures
    )
    return is_alike and not failure.vague


def extended(waiver: Waiver, failure: Failure, job: Job) -> Waiver:
    """It also covers this failure, with the other errors that came with it in this job."""
    return replace(
        waiver,
        jobs=_newest(*waiver.jobs, job.key),
        failures=_newest(*waiver.failures, failure),
        beside=tuple(dict.fromkeys((*waiver.beside, *(e.signature for e in job.other_errors)))),
    )


def _newest(*items: Item) -> tuple[Item, ...]:
    return tuple(dict.fromkeys(items))[-JOBS_OF_ONE_WAIVER:]
