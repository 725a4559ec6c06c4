"""Which excuses, blame and green checks were refuted by what happened after the merge."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from drci.history.hindsight.base import BaseResults, Reading, base_of
from drci.history.hindsight.reverts import is_back
from drci.model import (
    INFRASTRUCTURE,
    Answer,
    Failure,
    Finding,
    Job,
    Landing,
    Reason,
    Role,
    Status,
    Summary,
    Verdict,
)
from drci.report.replay.results import Caveat, Claim, Hindsight, Outcome, Standing, WrongCall
from drci.verdict.table import DETERMINISTIC

RESULTS_THAT_CONFIRM_BLAME = 3
KNOWN_TO_FLAKE = (Reason.PASSED_ON_SAME_CODE, Reason.FLAKY_BY_EXPERIMENT)
PASSED_TOO = (*KNOWN_TO_FLAKE, Reason.PASSED_ON_SAME_CODE_ONLY_HERE)

Check = WrongCall | Standing


def check_calls(
    summaries: Sequence[Summary], branches: Mapping[str, BaseResults], failed: Mapping[str, Job]
) -> Hindsight:
    """`failed` has the findings' jobs by key, with their failures."""
    tallies: dict[Claim, Counter[Standing]] = {claim: Counter() for claim in Claim}
    wrong_calls = []
    by_number = {summary.pull.number: summary for summary in summaries}
    for summary in summaries:
        merge = None
        branch = branches.get(base_of(summary, branches))
        if branch and (place := branch.line.places.get(summary.pull.merged_as or "")) is not None:
            merge = Merge(summary, branch, place, failed, by_number)
        for claim in _claims(summary) if summary.pull.merged_as else ():
            check = merge.check(claim) if merge else Standing.NOT_CHECKABLE
            tallies[claim][_standing(check)] += 1
            wrong_calls += [check] if isinstance(check, WrongCall) else []
    order = list(Claim)
    wrong_calls.sort(key=lambda c: (c.caveat is not None, order.index(c.claim), -c.pull.number))
    return Hindsight(tallies, wrong_calls)


def _claims(summary: Summary) -> Iterator[Claim]:
    if _excused(summary):
        yield Claim.EXCUSE
    if _blamed(summary):
        yield Claim.BLAME
    if summary.answer is Answer.CLEAR:
        yield Claim.GREEN


def _excused(summary: Summary) -> list[Finding]:
    return [finding for finding in summary.findings if finding.excused and finding.jobs]


def _blamed(summary: Summary) -> list[Finding]:
    """A pull request cannot land with its conflict, so that says nothing of what landed."""
    new = (finding for finding in summary.findings if finding.verdict is Verdict.NEW)
    return [finding for finding in new if finding.reason is not Reason.CONFLICT]


def _standing(check: Check) -> Standing:
    return check.standing if isinstance(check, WrongCall) else check


def _gravest(checks: Iterable[Check]) -> Check:
    order = list(Standing)
    return min(checks, key=lambda c: order.index(_standing(c)), default=Standing.NOT_CHECKABLE)


def _comes_and_goes(failure: Failure, finding: Finding | None, earlier: Iterable[Reading]) -> bool:
    """That the base had a failure is no news where that was the excuse, unless a rerun passed."""
    was_broken = finding is not None and finding.verdict is Verdict.TRUNK
    struck = (each.strikes and not (was_broken and each.stands) for each in earlier)
    return failure.category in INFRASTRUCTURE or any(struck)


@dataclass(frozen=True)
class Merge:
    """A pull request that landed, and its place on the branch."""

    summary: Summary
    branch: BaseResults
    place: int
    failed: Mapping[str, Job]
    all_summaries: Mapping[int, Summary]

    @property
    def sha(self) -> str:
        return self.branch.line.commits[self.place].sha

    @property
    def revert(self) -> Landing | None:
        return self.branch.line.reverts.get(self.sha)

    def check(self, claim: Claim) -> Check:
        if claim is Claim.BLAME:
            return _gravest(map(self._blame, _blamed(self.summary)))
        on_base = self._excuses() if claim is Claim.EXCUSE else self._green()
        return _gravest([*on_base, *self._reverted(claim)])

    def _failures(self, finding: Finding) -> Iterator[tuple[Job, Failure]]:
        for job in finding.jobs:
            own = [
                e for e in self.failed.get(job.key, job).errors if e.signature in finding.signatures
            ]
            yield from ((job, failure) for failure in own or [finding.failure])

    def _excuses(self) -> Iterator[Check]:
        for finding in _excused(self.summary):
            for job, failure in self._failures(finding):
                yield self._appeared(Claim.EXCUSE, job, failure, finding)

    def _green(self) -> list[Check]:
        """One job with a result on the base makes it checkable, since many run only on PRs."""
        checks: list[Check] = []
        for job in self.summary.jobs:
            if job.status is not Status.PASSED or job.role is not Role.REQUIRED or job.is_chore:
                continue
            result = self.branch.first_result(job.base_name, self.branch.since(self.place))
            if result and result.status is Status.PASSED:
                checks.append(Standing.HELD)
            elif result:
                failures = [f for f in result.failures if f.category not in INFRASTRUCTURE]
                checks += [self._appeared(Claim.GREEN, job, each, None) for each in failures]
        return [each for each in checks if each is not Standing.NOT_CHECKABLE]

    def _appeared(self, claim: Claim, job: Job, failure: Failure, finding: Finding | None) -> Check:
        """Whether the failure came to the base with this merge."""
        earlier = list(self.branch.readings(job, failure, self.branch.before(self.place)))
        later = list(islice(self.branch.readings(job, failure, self.branch.since(self.place)), 2))
        if (earlier and earlier[0].stands) or (later and not later[0].strikes):
            return Standing.HELD
        if not (earlier and later):
            return Standing.NOT_CHECKABLE
        before, after = earlier[0], later[0]
        others = self.branch.line.others_between(before.place, after.place, self.place)
        if claim is Claim.GREEN and any(self._brought(commit, failure) for commit in others):
            return Standing.HELD

        went_away = not all(each.stands for each in later)
        is_repeated = after.strikes > 1 or (len(later) > 1 and not went_away)
        recurs = after.stands and (is_repeated or failure.category in DETERMINISTIC)
        is_by_chance = _comes_and_goes(failure, finding, earlier)
        is_flake = is_by_chance or (finding is not None and finding.reason in KNOWN_TO_FLAKE)
        if went_away and not recurs and (is_flake or not (finding or self.revert)):
            return Standing.HELD
        if went_away and not self.revert and self._flakes_elsewhere(failure):
            return Standing.HELD
        caveat: Caveat | None
        if others:
            caveat = Caveat.OTHERS_LANDED
        elif not recurs and (went_away or not self.revert):
            caveat = Caveat.SEEN_ONCE
        else:
            may_be_luck = is_by_chance or self._flakes_elsewhere(failure)
            caveat = Caveat.COMES_AND_GOES if may_be_luck else None
        call = WrongCall(
            claim, self.summary.pull, Outcome.BROKE_BASE, caveat, finding, job, failure
        )
        return replace(call, before=before.job, after=after.job, revert=self.revert)

    def _flakes_elsewhere(self, failure: Failure) -> bool:
        """It came and went in another pull request, so two strikes in a row are only bad luck."""
        others = (each for each in self.all_summaries.values() if each is not self.summary)
        flakes = (f for each in others for f in each.findings if f.reason in PASSED_TOO)
        return any(failure.signature in finding.signatures for finding in flakes)

    def _brought(self, commit: Landing, failure: Failure) -> bool:
        """The pull request of that commit had the failure before it landed."""
        pull = self.branch.line.pulls.get(commit.sha)
        findings = self.all_summaries[pull.number].findings if pull else ()
        return any(failure.signature in finding.signatures for finding in findings)

    def _reverted(self, claim: Claim) -> Iterator[WrongCall]:
        """The revert of a pull request that drci blocked speaks for drci."""
        if not self.revert or self.summary.answer is Answer.BLOCKED:
            return
        caveat = None
        if is_back(self.sha, self.branch.line.reverts):
            caveat = Caveat.RELANDED
        elif self.summary.answer not in (Answer.CLEAR, Answer.UNRELATED):
            caveat = Caveat.NOT_GREEN
        call = WrongCall(claim, self.summary.pull, Outcome.REVERTED, caveat, revert=self.revert)
        for finding in _excused(self.summary)[:1]:
            call = replace(call, finding=finding, job=finding.jobs[0], failure=finding.failure)
        yield call

    def _blame(self, finding: Finding) -> Check:
        """One job in which the failure reached the base confirms it."""
        since = self.branch.since(self.place)
        passes = []
        for job, failure in self._failures(finding):
            readings = self.branch.readings(job, failure, since)
            later = list(islice(readings, RESULTS_THAT_CONFIRM_BLAME))
            if any(each.strikes for each in later):
                return Standing.HELD
            if later and (later[0].job.status is Status.PASSED or failure.tests):
                passes.append((job, failure, later[0]))
        if not passes:
            return Standing.NOT_CHECKABLE
        job, failure, after = min(passes, key=lambda each: each[2].place)
        caveat = None
        if after.place != self.place:
            caveat = Caveat.OTHERS_LANDED
        elif self.revert:
            caveat = Caveat.REVERTED_LATER
        pull = self.summary.pull
        call = WrongCall(Claim.BLAME, pull, Outcome.BASE_PASSED, caveat, finding, job, failure)
        return replace(call, after=after.job, revert=self.revert)
