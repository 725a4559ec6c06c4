"""Which commits a failure can have come with, and which of them to try next.

A commit is its place in a list of tallies. Place 0 is the newest.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import prod

from drci.model import BisectState

FIRST_REACH, FURTHEST_REACH = 16, 128
MOST_RUNS, MOST_WASTED_RUNS = 30, 6
TRIES_WITH_BAD_LUCK = 2
FAILURES_THAT_ARE_STEADY = 5
CHANCE_OF_A_LUCKY_STREAK = 0.02


@dataclass(frozen=True)
class Tally:
    """What one job's runs on one commit say of one failure."""

    failed: int = 0
    passed: int = 0
    unlucky: int = 0
    """These met a fault of the machine, or left no log."""
    mute: int = 0
    """These failed in another way or ran no test, and another run would do the same."""

    @property
    def is_worth_a_run(self) -> bool:
        return not self.mute and self.unlucky < TRIES_WITH_BAD_LUCK


UNTRIED = Tally()


@dataclass(frozen=True)
class Streak:
    """Commits in a row that have the failure."""

    last_bad: int
    first_bad: int
    last_good: int | None
    failures: int
    is_flaky: bool


def streak_at(tallies: Sequence[Tally], bad: int, known_flake: bool = False) -> Streak:
    """The streak that holds this commit, on which a run has failed."""
    return next(each for each in _streaks(tallies, known_flake) if each.first_bad >= bad)


def _streaks(tallies: Sequence[Tally], known_flake: bool) -> Iterator[Streak]:
    """Once a commit has both failed and passed, it takes several passes to end a streak."""
    last_bad = first_bad = failures = misses = passes = 0
    for place, tally in enumerate(tallies):
        if tally.failed:
            if not failures:
                last_bad, misses, passes = place, int(known_flake), 0
            first_bad, failures = place, failures + tally.failed
            misses, passes = misses + passes + tally.passed, 0
        elif failures and tally.passed:
            passes += tally.passed
            if _is_more_than_luck(passes, failures, misses):
                yield Streak(last_bad, first_bad, place, failures, misses > 0)
                failures = 0
    if failures:
        yield Streak(last_bad, first_bad, None, failures, misses > 0)


def _is_more_than_luck(passes: int, failures: int, misses: int) -> bool:
    """Whether commits with the failure would hardly pass so often in a row.

    Its rate is unknown, so each further pass makes the next likelier: Laplace's rule of succession.
    """
    if not misses:
        return True
    chance = prod((misses + n + 1) / (failures + misses + n + 2) for n in range(passes))
    return chance <= CHANCE_OF_A_LUCKY_STREAK


def to_repeat(tallies: Sequence[Tally], streak: Streak) -> list[int]:
    """The ends of the streak that rest on a single run, which may have been a flake."""
    bad, good = streak.first_bad, streak.last_good
    is_steady = streak.failures >= FAILURES_THAT_ARE_STEADY and not streak.is_flaky
    doubtful = [] if is_steady or tallies[bad].failed > 1 else [bad]
    return doubtful + ([good] if good is not None and tallies[good].passed < 2 else [])


def surely_bad(tallies: Sequence[Tally], streak: Streak) -> int:
    """Its oldest commit but for those that failed once and also passed, perhaps by a flake."""
    older_first = range(streak.first_bad, streak.last_bad - 1, -1)
    sure = (place for place in older_first if tallies[place].failed > bool(tallies[place].passed))
    return next(sure, streak.last_bad)


def next_step(
    tallies: Sequence[Tally],
    bad: int,
    *,
    hints: Collection[int] = (),
    last: int | None = None,
    known_flake: bool = False,
    runs: int = 0,
    wasted: int = 0,
) -> int | BisectState:
    """The commit to run next, or why there is none. `hints` are commits that may well be good.

    The `last` to have run is repeated first, which exposes a failure that strikes every other run.
    """
    streak = streak_at(tallies, bad, known_flake)
    if streak.last_good == streak.first_bad + 1:
        if not (doubtful := to_repeat(tallies, streak)):
            return BisectState.FOUND
        doubtful.sort(key=lambda place: place != last)
        choice = next((place for place in doubtful if tallies[place].is_worth_a_run), None)
    elif streak.last_good is not None:
        choice = _middle(tallies, streak.first_bad, streak.last_good)
    else:
        reach = min(bad + FURTHEST_REACH, len(tallies) - 1)
        if streak.first_bad >= reach:
            return BisectState.TOO_FLAKY if streak.is_flaky else BisectState.NO_GOOD_COMMIT
        choice = _further_back(tallies, streak, bad, reach, hints)
    if choice is None or wasted >= MOST_WASTED_RUNS:
        return BisectState.CANNOT_TELL
    if runs >= MOST_RUNS:
        return BisectState.TOO_FLAKY if streak.is_flaky else BisectState.OUT_OF_RUNS
    return choice


def _further_back(
    tallies: Sequence[Tally], streak: Streak, start: int, reach: int, hints: Collection[int]
) -> int | None:
    """A guess at a good commit is tried only when all after it are bad, which often saves a run."""
    bad = streak.first_bad
    untried = (hint for hint in hints if hint > bad and tallies[hint] == UNTRIED)
    guess = min(min(untried, default=start + FIRST_REACH), reach)
    has_misled = guess in hints and any(start < hint <= bad for hint in hints)
    if not has_misled and (between := _middle(tallies, bad, guess)) is not None:
        return between
    aim = guess if guess > bad else start + 2 * (bad - start)
    older = (place for place in range(bad + 1, reach + 1) if tallies[place].is_worth_a_run)
    return min(older, key=lambda place: abs(place - aim), default=None)


def _middle(tallies: Sequence[Tally], bad: int, good: int) -> int | None:
    """Of the longest stretch that may tell: the neighbours of a mute commit are often mute too."""
    runs = groupby(range(bad + 1, good), key=lambda place: tallies[place].is_worth_a_run)
    longest = max((list(places) for may_tell, places in runs if may_tell), key=len, default=None)
    return longest[(len(longest) - 1) // 2] if longest else None
