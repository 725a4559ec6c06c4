"""The reasons why an error counts for less than its rule's role says."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from drci.diagnosis.cause.baseline import Baseline
from drci.diagnosis.cause.ranks import Ranks
from drci.diagnosis.marks import Mark, Trait
from drci.diagnosis.outline.tracebacks import is_chained
from drci.diagnosis.rulebook import Role
from drci.diagnosis.scan.hits import Hit
from drci.diagnosis.scan.shapes import Shape, fits
from drci.model import Category

LINES_FROM_AN_EXCEPTION_TO_ITS_HANDLING = 2
# Counted from the caught exception: the first three frames of the next traceback.
FIRST_LINE_OF_THE_HANDLER, LAST_LINE_OF_THE_HANDLER = 5, 10


class Depth(IntEnum):
    """Where a demoted error stands, on the scale of `Role`."""

    SURVIVED = 15
    """Under every hint, but still more telling than a wrapper."""
    CONSEQUENCE = 29
    """Just under a victim."""
    OVER_VICTIMS = 31
    UNDER_SYMPTOMS = 39
    CAUGHT = 59
    """Just under any error that was not caught."""


@dataclass
class Circumstances:
    """What the errors of one command, or of one test, are judged against."""

    errors: list[Hit]
    ranks: Ranks
    baseline: Baseline
    alive_until: int = 0
    """The last line at which the program was plainly still working."""
    stale_until: int = 0
    """The first error after the last long quiet stretch."""
    let_down: dict[int | None, Role] = field(default_factory=dict)
    """The ranks that have so far complained of a peer, and how."""

    @cached_property
    def has_victims(self) -> bool:
        return any(hit.rule.role is Role.VICTIM for hit in self.errors)

    @cached_property
    def out_of_time_at(self) -> int | None:
        return next((hit.number for hit in self.errors if hit.has(Trait.JOB_TIME_LIMIT)), None)

    @cached_property
    def first_exception_at(self) -> float:
        """The line of the first that was neither outlived, nor handled, nor about a connection."""
        since = max(self.alive_until, self.stale_until)
        raised = (h for h in self.errors if h.has(Trait.FOR_ANY_EXCEPTION) and h.number >= since)
        own = (hit for hit in raised if not fits(hit.message, Shape.AFTERMATH))
        return next((h.number for h in own if not is_chained(h.line, self.ranks.log)), math.inf)

    @cached_property
    def handled_at(self) -> set[int]:
        return {hit.number for hit in self.ranks.hits if hit.mark is Mark.HANDLED}

    @cached_property
    def rethrown_at(self) -> set[int]:
        return {hit.number for hit in self.ranks.hits if hit.mark is Mark.RETHROWN}


class Demotion(NamedTuple):
    name: str
    applies: Callable[[Hit, Circumstances], bool]
    depth: Depth


class Weighed(NamedTuple):
    """A hit and the demotion that lowered it, if one did."""

    hit: Hit
    demotion: Demotion | None = None

    @property
    def depth(self) -> int:
        return self.demotion.depth if self.demotion else self.hit.rule.role


def weigh(around: Circumstances) -> list[Weighed]:
    """Each error with the first demotion that applies to it. None raises an error."""
    weighed = []
    for hit in around.errors:
        role = hit.rule.role
        demotion = next((each for each in DEMOTIONS if each.applies(hit, around)), None)
        if demotion and demotion.depth < role:
            weighed.append(Weighed(hit, demotion))
            continue
        weighed.append(Weighed(hit))
        if role in (Role.VICTIM, Role.RELATIONAL):
            around.let_down[around.ranks.speaker(hit)] = role
    return weighed


def _in_the_baseline(hit: Hit, around: Circumstances) -> bool:
    return around.baseline.has(hit.message)


def _long_before_the_end(hit: Hit, around: Circumstances) -> bool:
    """A rank is labelled only in an uncaught exception, however much is dumped after it."""
    return hit.rule.general and hit.number < around.stale_until and hit.line.rank is None


def _refused_before_the_time_limit(hit: Hit, around: Circumstances) -> bool:
    """A refusal ends a command at once, so a job that went on to its limit did not die of it."""
    return hit.has(Trait.REFUSAL) and around.out_of_time_at is not None


def _outlived(hit: Hit, around: Circumstances) -> bool:
    return hit.number < around.alive_until and hit.rule.role < Role.ROOT


def _outlived_but_has_victims(hit: Hit, around: Circumstances) -> bool:
    """Standard output is often flushed after the traceback, so victims outweigh progress."""
    return _outlived(hit, around) and around.has_victims and hit.rule.role > Role.HINT


def _after_the_time_limit(hit: Hit, around: Circumstances) -> bool:
    limit = around.out_of_time_at
    return limit is not None and hit.number > limit and hit.rule.role < Role.CAUSE


def _after_a_peer_failed(hit: Hit, around: Circumstances) -> bool:
    """What a rank says after a peer has let it down is a consequence."""
    if not (let_down := around.let_down):
        return False
    rank = around.ranks.speaker(hit)
    if hit.has(Trait.ABORT):
        return rank in let_down or rank is None or None in let_down
    if not hit.rule.general or rank not in let_down:
        return False
    return rank is not None or let_down[rank] is Role.RELATIONAL


def _infra_long_before_the_end(hit: Hit, around: Circumstances) -> bool:
    infra = hit.rule.category is Category.INFRA and hit.rule.role < Role.ROOT
    return infra and hit.number < around.stale_until


def _gave_up_after_a_crash(hit: Hit, around: Circumstances) -> bool:
    """A client times out, or loses its connection, once the server beside it has died."""
    is_of_a_client = hit.rule.category is Category.INFRA and fits(hit.message, Shape.AFTERMATH)
    return is_of_a_client and hit.number > around.first_exception_at


def _caught(hit: Hit, around: Circumstances) -> bool:
    """The code caught this exception before it raised another, or it only quotes another."""
    if not (hit.rule.general or hit.has(Trait.OFTEN_CAUGHT)):
        return False
    if hit.number in around.rethrown_at:
        return True
    handled = hit.number + LINES_FROM_AN_EXCEPTION_TO_ITS_HANDLING in around.handled_at
    return handled and not _clean_up_failed(hit, around)


def _clean_up_failed(caught: Hit, around: Circumstances) -> bool:
    """The first frames of the next traceback show what the handler was doing."""
    handler = around.ranks.log.lines(
        caught.number + FIRST_LINE_OF_THE_HANDLER, caught.number + LAST_LINE_OF_THE_HANDLER
    )
    frames = (line for line in handler if line.text.startswith("  "))
    return any(fits(frame.text, Shape.CLEANING_UP) for frame in frames)


DEMOTIONS = (
    Demotion("in the baseline", _in_the_baseline, Depth.SURVIVED),
    Demotion("long before the end", _long_before_the_end, Depth.SURVIVED),
    Demotion("refused before the time limit", _refused_before_the_time_limit, Depth.SURVIVED),
    Demotion("outlived, but has victims", _outlived_but_has_victims, Depth.OVER_VICTIMS),
    Demotion("outlived", _outlived, Depth.SURVIVED),
    Demotion("after the time limit", _after_the_time_limit, Depth.CONSEQUENCE),
    Demotion("after a peer failed", _after_a_peer_failed, Depth.CONSEQUENCE),
    Demotion("gave up after a crash", _gave_up_after_a_crash, Depth.CONSEQUENCE),
    Demotion("infra long before the end", _infra_long_before_the_end, Depth.UNDER_SYMPTOMS),
    Demotion("caught", _caught, Depth.CAUGHT),
)
