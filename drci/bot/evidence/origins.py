"""Trace each failure that the base has too back to the commits that can have brought it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from drci.bot.cells.bisect import bisection_of
from drci.bot.evidence.broken import stored_branch, with_known_pulls
from drci.bot.evidence.results import landed_pull, results_on
from drci.bot.jobs import lineage
from drci.bot.jobs.skims import ran_no_test
from drci.bot.notes import LINEAGE, SOUGHT_IN_LINEAGE
from drci.bot.scope import Scope
from drci.github.errors import ApiError
from drci.history.breakages import is_known_flake
from drci.history.tracing import origin_on
from drci.model import BisectReport, BisectState, Finding, Job, Origin, Verdict
from drci.verdict import Evidence

FINDINGS_TRACED = 20
LOOKS_FURTHER_BACK = 3


def with_origins(
    scope: Scope, findings: Sequence[Finding], evidence: Evidence
) -> tuple[Finding, ...]:
    broken = [each for each in findings if each.verdict is Verdict.TRUNK and each.broken_since]
    if not broken:
        return tuple(findings)
    tracer = _Tracer(scope, evidence, [each.proof.sha for each in broken if each.proof])
    traced = {each.id: tracer.traced(each) for each in broken[:FINDINGS_TRACED]}
    return tuple(traced.get(each.id, each) for each in findings)


def with_pulls(scope: Scope, branch: str, origins: Sequence[Origin]) -> list[Origin]:
    """Asks GitHub which pull requests landed each range's ends. Their messages can mislead."""
    for origin in origins:
        with suppress(ApiError):
            for sha in origin.ends if scope.github.api.has_room else ():
                landed_pull(scope, branch, sha)
    return with_known_pulls(scope.data, branch, origins)


class _Tracer:
    def __init__(self, scope: Scope, evidence: Evidence, bad_commits: Sequence[str]) -> None:
        self._scope, self._also = scope, list(evidence.base_jobs)
        # A branch's very first commit has nothing before it to look up.
        if any(len(commits) > 1 for commits in evidence.ancestry.values()):
            _learn_of(scope, evidence.base_branch, bad_commits)
        self._branch = stored_branch(scope.data, evidence.base_branch, self._also)

    def traced(self, finding: Finding) -> Finding:
        proof, cause = finding.proof, finding.failure.cause
        if not (proof and proof.sha in self._branch.places):
            return finding
        bisection = bisection_of(self._scope, self._branch.name, cause)
        names = [proof.name, *([bisection.cell] if bisection else [])]
        names += (job.base_name for job in finding.jobs)
        flaked = is_known_flake(self._branch, finding.failure)
        origin = origin_on(self._branch, cause, names, proof.sha, flaked)
        for _ in range(LOOKS_FURTHER_BACK):
            if origin and not proof.cell and self._has_learnt_more(proof, origin):
                self._branch = stored_branch(self._scope.data, self._branch.name, self._also)
                origin = origin_on(self._branch, cause, names, proof.sha, flaked)
        if origin is None:
            return finding
        report, rank = None, self._branch.rank
        if bisection and not bisection.ended:
            report = BisectReport(BisectState.RUNNING, bisection.cell)
        # One that began before the first bad commit was of an earlier breakage.
        elif bisection and rank(bisection.start) <= rank(origin.first_bad):
            report = bisection.ended
        (origin,) = with_pulls(self._scope, self._branch.name, [origin])
        return replace(finding, broken_since=origin.first_bad, origin=origin, bisect=report)

    def _has_learnt_more(self, proof: Job, origin: Origin) -> bool:
        """From GitHub: a result on an older commit, or that the last pass ran no test."""
        scope, branch = self._scope, self._branch
        known = branch.results(proof.name)
        if not scope.github.api.has_room or origin.first_bad not in branch.places:
            return False
        with suppress(ApiError):
            if origin.last_good:
                return any(ran_no_test(scope, job) for job in known if job.sha == origin.last_good)
            older = branch.lineage[branch.places[origin.first_bad] + 1 :]
            found = results_on(scope, branch.name, older, [proof.name]).named([proof.name])
            new = [job for job in found if job not in known and job not in self._also]
            self._also += new
            return bool(new)
        return False


def _learn_of(scope: Scope, branch: str, shas: Sequence[str]) -> None:
    """A commit that is too old for the lineage is looked for only once."""
    notes = scope.data.notes
    lacking = set(shas) - {commit.sha for commit in notes.get(LINEAGE, branch) or ()}
    if unsought := [sha for sha in lacking if not notes.get(SOUGHT_IN_LINEAGE, (branch, sha))]:
        with suppress(ApiError):
            lineage.follow(scope, branch)
            for sha in unsought:
                notes.put(SOUGHT_IN_LINEAGE, (branch, sha), True)
