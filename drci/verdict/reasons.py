"""Everything that follows from a finding's reason, in one row for each."""

from dataclasses import dataclass
from enum import Enum, Flag, auto

from drci.model import Reason, Verdict


class RerunHelps(Enum):
    """When running the same commit again is worth offering."""

    NEVER = auto()
    ALWAYS = auto()
    IF_TRANSIENT = auto()
    """The failure is of a kind that comes and goes."""
    UNTIL_REPEATED = auto()


class News(Flag):
    """What the result of a job outside a pull request can be to one of its findings."""

    NOTHING = 0
    SIGHTING = auto()
    """Any job has the same failure."""
    FLAKE = auto()
    """A job had the failure, and also passed, on identical code."""
    COUNTED_RUN = auto()
    """The same job ran in the period over which the flakes are counted."""
    BASE_RESULT = auto()
    """The same job, or one with the same failure, ran on the tested base or before it."""
    SIBLING_RESULT = auto()
    """Any job did."""
    LATER_FAILURE = auto()
    """The same job has the failure on a later commit of the base."""
    MOVE = auto()
    """Another job of the base has the failure, which was taken to be fixed there."""
    FIX = auto()
    """A later commit of the base changes whether, or since when, the failure is gone there."""


@dataclass(frozen=True)
class Ground:
    verdict: Verdict
    excuses: bool
    rerun_helps: RerunHelps
    changed_by: News
    """Other news does not refresh the pull request."""

    @property
    def is_tentative(self) -> bool:
        """It points away from the pull request, but a rerun has yet to prove that."""
        return self.verdict in (Verdict.FLAKY, Verdict.INFRA) and not self.excuses


NEVER, ALWAYS, IF_TRANSIENT, UNTIL_REPEATED = RerunHelps
NOTHING, SIGHTING = News.NOTHING, News.SIGHTING
BASE = News.BASE_RESULT | News.LATER_FAILURE
AN_EXCUSE = BASE | News.FLAKE
ANY_NEWS_OF_IT = AN_EXCUSE | SIGHTING
NEWS_OF_SIBLINGS = ANY_NEWS_OF_IT | News.SIBLING_RESULT
THE_BASE_CHANGES = News.BASE_RESULT | News.FIX | News.MOVE

# The most important comes first.
REASONS = {
    Reason.CONFLICT: Ground(Verdict.NEW, False, NEVER, NOTHING),
    Reason.NEW_BY_EXPERIMENT: Ground(Verdict.NEW, False, NEVER, NOTHING),
    Reason.REPEATED_ON_RERUN: Ground(Verdict.NEW, False, UNTIL_REPEATED, ANY_NEWS_OF_IT),
    Reason.ABSENT_ON_BASE: Ground(Verdict.NEW, False, UNTIL_REPEATED, ANY_NEWS_OF_IT),
    Reason.IN_ADDED_FILE: Ground(Verdict.NEW, False, UNTIL_REPEATED, News.FLAKE),
    Reason.SPREAD_FROM_SIBLING: Ground(Verdict.NEW, False, UNTIL_REPEATED, NEWS_OF_SIBLINGS),
    Reason.FAILS_IN_OTHER_PULLS: Ground(Verdict.UNKNOWN, False, UNTIL_REPEATED, ANY_NEWS_OF_IT),
    Reason.SIBLING_UNSETTLED: Ground(Verdict.UNKNOWN, False, UNTIL_REPEATED, NEWS_OF_SIBLINGS),
    Reason.NO_BASE_RESULT: Ground(Verdict.UNKNOWN, False, UNTIL_REPEATED, NEWS_OF_SIBLINGS),
    Reason.BASE_LOOKUP_FAILED: Ground(Verdict.UNKNOWN, False, UNTIL_REPEATED, ANY_NEWS_OF_IT),
    Reason.FLAKE_STRUCK_TWICE: Ground(Verdict.UNKNOWN, False, ALWAYS, AN_EXCUSE),
    Reason.GATE_FAILED: Ground(Verdict.UNKNOWN, False, UNTIL_REPEATED, NOTHING),
    Reason.SWITCHED_OFF: Ground(Verdict.UNKNOWN, False, NEVER, NOTHING),
    Reason.ALL_SKIPPED: Ground(Verdict.UNKNOWN, False, NEVER, News.BASE_RESULT),
    Reason.NOT_COMPARABLE: Ground(Verdict.UNKNOWN, False, UNTIL_REPEATED, BASE),
    Reason.OTHER_ERROR: Ground(Verdict.UNKNOWN, False, ALWAYS, BASE),
    Reason.NO_LOG: Ground(Verdict.UNKNOWN, False, ALWAYS, News.BASE_RESULT),
    Reason.DIAGNOSIS_CRASHED: Ground(Verdict.UNKNOWN, False, ALWAYS, NOTHING),
    Reason.FLAKY_ELSEWHERE: Ground(Verdict.FLAKY, False, ALWAYS, AN_EXCUSE | News.COUNTED_RUN),
    Reason.FLAKY_BY_RULE: Ground(Verdict.FLAKY, False, ALWAYS, AN_EXCUSE),
    Reason.INFRA_AWAITING_RERUN: Ground(Verdict.INFRA, False, ALWAYS, AN_EXCUSE),
    Reason.PASSED_ON_SAME_CODE_ONLY_HERE: Ground(
        Verdict.FLAKY, True, NEVER, News.BASE_RESULT | SIGHTING
    ),
    Reason.FAILS_ON_BASE: Ground(Verdict.TRUNK, True, IF_TRANSIENT, THE_BASE_CHANGES),
    Reason.MOVED_FROM_SIBLING: Ground(
        Verdict.TRUNK, True, IF_TRANSIENT, THE_BASE_CHANGES | News.SIBLING_RESULT
    ),
    Reason.WAIVED: Ground(Verdict.KNOWN, True, IF_TRANSIENT, NOTHING),
    Reason.FLAKY_BY_EXPERIMENT: Ground(Verdict.FLAKY, True, ALWAYS, NOTHING),
    Reason.PASSED_ON_SAME_CODE: Ground(Verdict.FLAKY, True, NEVER, News.BASE_RESULT),
    Reason.INFRA_RERUN_PASSED: Ground(Verdict.INFRA, True, NEVER, News.BASE_RESULT),
}
