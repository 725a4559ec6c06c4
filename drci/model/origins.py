"""Where on a base branch a failure began, and the search for that commit."""

from dataclasses import dataclass
from enum import StrEnum, auto

from drci.model.repos import Commit

SUSPECTS_KEPT = 50


@dataclass(frozen=True)
class Origin:
    """The failure came with a commit after `last_good`, and no later than `first_bad`."""

    first_bad: str
    last_good: str | None = None
    """None when no earlier commit is proven to be free of it."""
    suspects: tuple[Commit, ...] = ()
    """The newest of those commits, from `first_bad` back. Empty when they are not known."""
    count: int = 0
    """How many there are."""
    is_confirmed: bool = True
    """Otherwise a bisect has yet to repeat the results at the two ends."""

    @property
    def culprit(self) -> Commit | None:
        """The commit that is proven to have brought it, or else the newest of one pull request."""
        pulls = {each.pull for each in self.suspects}
        is_one_pull = len(self.suspects) == self.count and len(pulls) == 1 and None not in pulls
        return self.suspects[0] if (self.count == 1 or is_one_pull) and self.is_confirmed else None

    @property
    def ends(self) -> tuple[str, ...]:
        """The newest and the oldest of the suspects."""
        return tuple(dict.fromkeys(each.sha for each in (*self.suspects[:1], *self.suspects[-1:])))

    @property
    def pulls(self) -> tuple[int, ...]:
        """Those of the suspects, in the order in which they landed."""
        return tuple(dict.fromkeys(each.pull for each in reversed(self.suspects) if each.pull))


class BisectState(StrEnum):
    """It runs, or why it ended."""

    RUNNING = auto()
    FOUND = auto()
    CANNOT_TELL = auto()
    """The commits that are left fail in another way, or do not run the cell."""
    TOO_FLAKY = auto()
    NO_GOOD_COMMIT = auto()
    OUT_OF_RUNS = auto()
    OUT_OF_BUDGET = auto()
    FIXED = auto()
    OFF_THE_BRANCH = auto()
    """A forced push has removed the commit that it began with, or that commit is too old."""
    CANCELLED = auto()


@dataclass(frozen=True)
class BisectReport:
    """What a pull request is told of a bisect."""

    state: BisectState
    cell: str
    runs: int = 0
    """Counted when it ends, like the GPU minutes that were left, and that one more run needed."""
    minutes_left: int = 0
    minutes_needed: int = 0
