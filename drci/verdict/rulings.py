"""Applies the verdict table to each failure of a pull request's jobs."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import takewhile

from drci.arrange import grouped
from drci.model import (
    INFRASTRUCTURE,
    Failure,
    Finding,
    Job,
    Pull,
    Reason,
    Remedy,
    Role,
    Verdict,
)
from drci.sameness import differs_only_in_values
from drci.verdict.base import base_of
from drci.verdict.case import UNSEEN, Case, failures_of
from drci.verdict.elsewhere import Elsewhere
from drci.verdict.evidence import Evidence, suspects
from drci.verdict.executions import (
    counted_until,
    current_attempts,
    has_failed,
    in_order,
    newest,
    shows,
)
from drci.verdict.experiment import compare
from drci.verdict.other_errors import is_persistent, unexplained
from drci.verdict.reasons import REASONS
from drci.verdict.siblings import Siblings
from drci.verdict.table import is_overtaken, remedy_for, row_for
from drci.verdict.untested import failure_in_doubt
from drci.verdict.waivers import in_force, waiver_of

# Actions checks out into a folder that has the repository's name twice.
CHECKOUT = re.compile(r"^(\./|/.*?/([^/]+)/\2/)")
RUNS_THAT_VOUCH = 5
SAY_HOW_IT_DIFFERS = (Reason.ABSENT_ON_BASE, Reason.NOT_COMPARABLE, Reason.NO_BASE_RESULT)


class Rulings:
    def __init__(self, pull: Pull, jobs: Sequence[Job], evidence: Evidence, now: datetime) -> None:
        self._pull = pull
        self._evidence = evidence
        self._suspects = suspects(pull, evidence)
        self._elsewhere = Elsewhere(pull, evidence, self._suspects)
        current = {attempts[-1].name: attempts for attempts in current_attempts(jobs)}
        self._siblings = Siblings(current, evidence)
        self._experiments = in_order(job for job in jobs if job.experiment)
        self._below = newest(job for job in evidence.below if job.pull in (None, pull.below))
        self._waivers = in_force(evidence.waivers, now)

    def rule(self, attempts: Sequence[Job]) -> list[Finding]:
        """One finding, still without an id, for each failure of one job that still stands."""
        last = attempts[-1]
        has_own_failure = has_failed(last) and not last.stopped_by
        if last.is_optional or (last.role is Role.GATE and not has_own_failure):
            return []
        if last.doubt:
            return [self._finding_of_doubt(last, Reason(last.doubt))]
        cases = list(self._cases([job for job in attempts if not job.stopped_by]))
        ruled = [(case, self._finding(case)) for case in cases]
        standing = [(case, found) for case, found in ruled if not is_overtaken(case, found.reason)]
        findings = _one_for_each_signature(finding for _, finding in standing)
        if all(finding.excused for finding in findings):
            findings += self._other_error([each for each in standing if each[0].job is last])
        # What a cut log hides matters once everything that it shows is excused.
        cut = [job for job in attempts if _hides_something(job) and not job.stopped_by]
        if cut and all(finding.excused for finding in findings):
            hidden = replace(cases[0], failure=UNSEEN, job=cut[-1], waiver=None, experiment=None)
            hidden = replace(hidden, in_added_file=False)
            finding = self._finding(hidden)
            if not hidden.passed and not is_overtaken(hidden, finding.reason):
                findings.append(finding)
        return findings

    def _other_error(self, excused: Sequence[tuple[Case, Finding]]) -> list[Finding]:
        """An error beside the failures matters once they are all excused."""
        if not excused:
            return []
        first, finding = excused[0]
        proofs = [found.proof for _, found in excused if found.proof]
        proofs += _broken_alike(first)
        waived = [case.waiver for case, _ in excused if case.waiver]
        attempts = [job for job in first.attempts if job.on_cpu == first.job.on_cpu]
        errors = [e for e in unexplained(first.job, proofs, waived) if is_persistent(e, attempts)]
        judged = [(error, waiver_of(error, self._waivers)) for error in errors]
        known = [(error, Reason.WAIVED, waiver.issue) for error, waiver in judged if waiver]
        unknown = [(error, Reason.OTHER_ERROR, None) for error, waiver in judged if not waiver]
        rerun = Remedy.FRESH_MERGE if finding.base_fixed_by else Remedy.SAME_COMMIT
        return [
            replace(
                finding_for(error, (first.job,), reason, Remedy.NOTHING if issue else rerun),
                proof=None if issue else next(iter(proofs), None),
                issue=issue,
            )
            for error, reason, issue in (*known, *unknown[:1])
        ]

    def _cases(self, attempts: Sequence[Job]) -> Iterator[Case]:
        known = (self._evidence.tested_base.get(job.key) for job in reversed(attempts))
        base_sha = next(filter(None, known), None)
        later: dict[str, Failure] = {}
        for job in filter(has_failed, reversed(attempts)):
            base = base_of(job, base_sha, self._evidence, self._suspects)
            for signature, failure in failures_of(job).items():
                if signature in later and differs_only_in_values(failure, later[signature]):
                    continue
                later.setdefault(signature, failure)
                yield Case(
                    failure,
                    job,
                    attempts,
                    base,
                    self._elsewhere,
                    waiver=waiver_of(failure, self._waivers),
                    experiment=compare(job, failure, self._experiments),
                    siblings=self._siblings,
                    in_added_file=_is_about(failure, self._evidence.added_files),
                )

    def _finding_of_doubt(self, job: Job, reason: Reason) -> Finding:
        failure = failure_in_doubt(self._pull, job)
        issue = waiver.issue if (waiver := waiver_of(failure, self._waivers)) else None
        reason = reason if issue is None else Reason.WAIVED
        return replace(finding_for(failure, (job,), reason, Remedy.NOTHING), issue=issue)

    def _finding(self, case: Case) -> Finding:
        reason, proof = row_for(case)
        ground = REASONS[reason]
        verdict = ground.verdict
        is_broken = verdict is Verdict.TRUNK and proof and shows(proof, case.failure)
        broken = case.base.of(proof.name) if is_broken and case.base and proof else None
        fixed_by = broken.fixed_by(case.failure) if broken else None
        is_below = any(shows(job, case.failure) for job in self._below)
        flakes, until = len(case.flakes), counted_until([case.job, *case.flakes[-1:]])
        names = {flake.name for flake in case.flakes}
        runs = sum(at <= until for name in names for at in self._evidence.recent_runs.get(name, ()))
        remedy = remedy_for(case, ground.rerun_helps, base_fixed=fixed_by is not None)
        return replace(
            finding_for(case.failure, (case.job,), reason, remedy),
            proof=proof,
            broken_since=broken.broken_since(case.failure) if broken else None,
            base_fixed_by=fixed_by,
            flakes=flakes,
            runs=max(runs, flakes) if flakes else 0,
            issue=case.waiver.issue if case.waiver and verdict is Verdict.KNOWN else None,
            comparison=case.experiment.comparison if case.experiment else None,
            also_in_pull=self._pull.below if is_below else None,
            outbreak=case.outbreak if reason is Reason.FAILS_IN_OTHER_PULLS else None,
            difference=case.difference if reason in SAY_HOW_IT_DIFFERS else None,
        )


def finding_for(failure: Failure, jobs: tuple[Job, ...], reason: Reason, remedy: Remedy) -> Finding:
    """With what follows from its reason, and still without an id or evidence."""
    ground = REASONS[reason]
    return Finding(
        id="",
        failure=failure,
        signatures=(failure.signature,),
        jobs=jobs,
        verdict=ground.verdict,
        reason=reason,
        excused=ground.excuses,
        remedy=remedy,
    )


def _hides_something(job: Job) -> bool:
    """A failure by name already stands for all that is not seen."""
    failures = failures_of(job).values()
    return bool(job.gap) and any(not failure.is_by_name for failure in failures)


def _one_for_each_signature(findings: Iterable[Finding]) -> list[Finding]:
    """Two attempts may have one error in different places. One that is not excused counts."""
    alike = grouped(findings, lambda finding: finding.signatures).values()
    return [min(each, key=lambda finding: finding.excused) for each in alike]


def _broken_alike(case: Case) -> list[Job]:
    """Some errors come and go, so more than one run of a broken base may vouch for them."""
    results = case.base.before[:RUNS_THAT_VOUCH] if case.base else []
    return list(takewhile(lambda job: shows(job, case.failure), results))


def _is_about(failure: Failure, files: Collection[str]) -> bool:
    """Tools print a path from the repository's root, or a whole one."""
    places = (*failure.files, *(test.partition("::")[0] for test in failure.tests))
    paths = (CHECKOUT.sub("", place) for place in places)
    return failure.category not in INFRASTRUCTURE and any(path in files for path in paths)
