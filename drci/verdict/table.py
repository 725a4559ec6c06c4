"""The verdict table: one failure of one job at a time, and the first row that fits wins."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property, partial

from drci.model import (
    INFRASTRUCTURE,
    Category,
    Failure,
    Finding,
    Gap,
    Job,
    Outbreak,
    Pull,
    Reason,
    Remedy,
    Role,
    Status,
    Verdict,
)
from drci.verdict.base import Base, base_of
from drci.verdict.elsewhere import Elsewhere
from drci.verdict.evidence import Evidence, suspects
from drci.verdict.executions import (
    age,
    counted_until,
    current_attempts,
    has_failed,
    in_order,
    is_diagnosed,
    newest,
    pass_among,
    ran_through,
    shows,
    tells_of,
)
from drci.verdict.experiment import Outcome, compare
from drci.verdict.reasons import REASONS, RerunHelps
from drci.verdict.siblings import Move, Siblings
from drci.verdict.untested import failure_in_doubt

DETERMINISTIC = (Category.MERGE_CONFLICT, Category.BUILD_ERROR, Category.LINT)
UNSEEN = Failure(Category.UNKNOWN, text="", signature="unseen", cause="unseen", vague=True)
"""Stands for what a missing, cut or undiagnosed log does not show."""

FLAKES_THAT_ARE_FREQUENT = 3
NO_RUNNER_RULE = "no-runner"
A_PASS_IS_FRESH_FOR = timedelta(days=1)
# Actions checks out into a folder that has the repository's name twice.
CHECKOUT = re.compile(r"^(\./|/.*?/([^/]+)/\2/)")

Row = tuple[Reason, Job | None]


@dataclass(frozen=True)
class Case:
    """One failure, the last execution that had it, and what bears on it."""

    failure: Failure
    job: Job
    attempts: Sequence[Job]
    """The executions of identical code, oldest first."""
    base: Base | None
    elsewhere: Elsewhere
    issue: int | None
    experiment: Outcome | None
    siblings: Siblings
    in_added_file: bool

    @cached_property
    def passed(self) -> Job | None:
        """An execution of identical code that passed, or would have but for others' failures."""
        as_good = (job for job in reversed(self.attempts) if self._has_passed_the_test(job))
        return pass_among(self.attempts, self.job) or next(as_good, None)

    def _has_passed_the_test(self, job: Job) -> bool:
        tests = set(self.failure.tests)
        is_comparable = tests and job.on_cpu == self.job.on_cpu and ran_through(job)
        return bool(is_comparable) and all(
            other.tests and tests.isdisjoint(other.tests) and self._happens_without_the_pull(other)
            for other in job.failures
        )

    def _happens_without_the_pull(self, failure: Failure) -> bool:
        on_base = self.base and (self.base.result(failure), *self.base.others_with(failure))
        is_on_base = any(result and shows(result, failure) for result in on_base or ())
        return is_on_base or bool(self.elsewhere.flakes(failure))

    @cached_property
    def times(self) -> int:
        return sum(self.failure.signature in _failures_of(job) for job in self.attempts)

    @property
    def repeated(self) -> bool:
        return self.times > 1

    @cached_property
    def on_base(self) -> Job | None:
        return self.base.result(self.failure) if self.base else None

    @cached_property
    def flakes(self) -> list[Job]:
        """In this job, or else in one that the test has left."""
        job, flakes = self.job, self.elsewhere.flakes(self.failure)
        inherits = partial(self.siblings.inherits_flake, job, self.failure, on_base=self.on_base)
        own = [flake for flake in flakes if flake.name == job.base_name]
        return own or list(filter(inherits, flakes))

    @cached_property
    def move(self) -> Move | None:
        return self.siblings.move(self.job, self.failure, self.base) if self.base else None

    @cached_property
    def outbreak(self) -> Outbreak | None:
        if not (self.base and self.on_base):
            return None
        commits = self.base.commits_since(self.on_base)
        is_old = commits > 0 or age(self.job)[0] - age(self.on_base)[0] > A_PASS_IS_FRESH_FOR
        pulls = self.elsewhere.pulls_of_others(self.failure, after=self.on_base) if is_old else ()
        return Outbreak(pulls, commits) if pulls else None


def _row(case: Case) -> Row:
    if case.failure.category is Category.MERGE_CONFLICT:
        return Reason.CONFLICT, None
    if case.issue is not None:
        return Reason.WAIVED, None
    return _experiment(case) or _trunk(case) or _infra(case) or _flaky(case) or _blocking(case)


def _experiment(case: Case) -> Row | None:
    outcome, is_infra = case.experiment, case.failure.category in INFRASTRUCTURE
    if not (outcome and outcome.reason) or (is_infra and REASONS[outcome.reason].excuses):
        return None
    return outcome.reason, outcome.proof


def _trunk(case: Case) -> Row | None:
    if case.failure.category in INFRASTRUCTURE or case.job.role is Role.GATE or case.in_added_file:
        return None
    if case.on_base and shows(case.on_base, case.failure):
        return None if _base_only_flaked(case) else (Reason.FAILS_ON_BASE, case.on_base)
    return case.move if case.move and case.move.reason is Reason.MOVED_FROM_SIBLING else None


def _base_only_flaked(case: Case) -> bool:
    """One strike of a frequent flake there does not excuse a test that always fails here."""
    told = [job for job in case.base.before if tells_of(job, case.failure)] if case.base else []
    is_one_strike = len(told) > 1 and not shows(told[1], case.failure)
    return is_one_strike and _is_frequent_flake(case)


def _infra(case: Case) -> Row | None:
    if case.failure.category not in INFRASTRUCTURE:
        return None
    never_began = case.failure.rule == NO_RUNNER_RULE
    if case.repeated and not (never_began or _is_outage(case)):
        return None
    return Reason.INFRA_RERUN_PASSED if case.passed else Reason.INFRA_AWAITING_RERUN, case.passed


def _is_outage(case: Case) -> bool:
    if case.passed:
        return case.elsewhere.has(case.failure)
    is_on_base = case.on_base is not None and shows(case.on_base, case.failure)
    return is_on_base or case.elsewhere.has_alongside(case.failure, case.attempts)


def _flaky(case: Case) -> Row | None:
    if case.passed and case.elsewhere.has(case.failure):
        return Reason.PASSED_ON_SAME_CODE, case.passed
    if case.passed:
        return Reason.PASSED_ON_SAME_CODE_ONLY_HERE, case.passed
    if case.flakes and not case.repeated:
        return Reason.FLAKY_ELSEWHERE, case.flakes[-1]
    if case.failure.flaky and not case.repeated:
        return Reason.FLAKY_BY_RULE, None
    # A frequent flake does strike twice in one job, but hardly in two at once.
    if case.times == 2 and _is_frequent_flake(case) and case.siblings.repeating(case.failure) == 1:
        return Reason.FLAKE_STRUCK_TWICE, case.flakes[-1]
    return None


def _is_frequent_flake(case: Case) -> bool:
    flakes = case.elsewhere.flakes(case.failure)
    is_of_the_code = case.failure.category not in INFRASTRUCTURE
    return is_of_the_code and bool(case.flakes) and len(flakes) >= FLAKES_THAT_ARE_FREQUENT


def _blocking(case: Case) -> Row:
    if case.job.role is Role.GATE:
        return Reason.GATE_FAILED, None
    if case.failure is UNSEEN:
        return Reason.DIAGNOSIS_CRASHED if case.job.gap is Gap.CRASHED else Reason.NO_LOG, None
    reason, proof = _by_the_base(case)
    if case.in_added_file and _base_has_its_error(case):
        return Reason.NO_BASE_RESULT, None
    if case.in_added_file and reason is not Reason.ABSENT_ON_BASE:
        return Reason.IN_ADDED_FILE, None
    return reason, proof


def _base_has_its_error(case: Case) -> bool:
    """What has broken the base's tests breaks a new test too."""
    last = case.base.before[:1] if case.base and case.failure.tests else []
    return any(seen.cause == case.failure.cause for job in last for seen in job.failures)


def _by_the_base(case: Case) -> Row:
    failure = case.failure
    if case.base is None:
        return Reason.BASE_LOOKUP_FAILED, None
    # A bare exit status is known to be absent only where the whole job passed.
    base_passed = case.on_base is not None and case.on_base.status is Status.PASSED
    if failure.vague and not base_passed and any(map(has_failed, case.base.before)):
        return Reason.NOT_COMPARABLE, None
    if case.move and failure.category not in INFRASTRUCTURE:
        return case.move
    if case.on_base is None or shows(case.on_base, failure):
        return Reason.NO_BASE_RESULT, None
    if case.outbreak:
        return Reason.FAILS_IN_OTHER_PULLS, case.on_base
    looked_transient = failure.category in INFRASTRUCTURE or failure.flaky or case.flakes
    return Reason.REPEATED_ON_RERUN if looked_transient else Reason.ABSENT_ON_BASE, case.on_base


def _remedy(case: Case, helps: RerunHelps, base_fixed: bool) -> Remedy:
    if case.passed or helps is RerunHelps.NEVER:
        return Remedy.NOTHING
    if base_fixed:
        return Remedy.FRESH_MERGE
    if helps is RerunHelps.ALWAYS:
        return Remedy.SAME_COMMIT
    if helps is RerunHelps.IF_TRANSIENT:
        comes_and_goes = case.failure.category in INFRASTRUCTURE or case.flakes
        return Remedy.SAME_COMMIT if comes_and_goes else Remedy.NOTHING
    # A proven flake often strikes twice in a row, so one more try can still clear it.
    settled = case.times > (2 if case.flakes else 1) or case.failure.category in DETERMINISTIC
    return Remedy.NOTHING if settled else Remedy.SAME_COMMIT


def _is_overtaken(case: Case, reason: Reason) -> bool:
    """A later attempt got past a failure that only waited for one, and speaks for the job now."""
    later = case.attempts[case.attempts.index(case.job) + 1 :]
    later = [job for job in later if job.on_cpu == case.job.on_cpu]
    if reason is Reason.CONFLICT:
        return any(map(ran_through, later))
    if case.passed:
        return False
    if reason is Reason.INFRA_AWAITING_RERUN:
        return any(map(is_diagnosed, later))
    return (REASONS[reason].is_tentative or case.failure.vague) and any(map(ran_through, later))


def _failures_of(job: Job) -> dict[str, Failure]:
    """By signature, root cause first."""
    failures: dict[str, Failure] = {}
    for failure in (job.failures or (UNSEEN,)) if has_failed(job) else ():
        failures.setdefault(failure.signature, failure)
    return failures


def _is_about(failure: Failure, files: Collection[str]) -> bool:
    """Tools print a path from the repository's root, or a whole one."""
    places = (*failure.files, *(test.partition("::")[0] for test in failure.tests))
    paths = (CHECKOUT.sub("", place) for place in places)
    return failure.category not in INFRASTRUCTURE and any(path in files for path in paths)


class Table:
    """Applies the table to the jobs of one pull request."""

    def __init__(self, pull: Pull, jobs: Sequence[Job], evidence: Evidence, now: datetime) -> None:
        self._pull = pull
        self._evidence = evidence
        self._suspects = suspects(pull, evidence)
        self._elsewhere = Elsewhere(pull, evidence, self._suspects)
        current = {attempts[-1].name: attempts for attempts in current_attempts(jobs)}
        self._siblings = Siblings(current, evidence)
        self._experiments = in_order(job for job in jobs if job.experiment)
        self._below = newest(job for job in evidence.below if job.pull in (None, pull.below))
        self._issues = {
            waiver.signature: waiver.issue
            for waiver in sorted(evidence.waivers, key=lambda w: (w.expires_at, w.issue))
            if now < waiver.expires_at
        }

    def rule(self, attempts: Sequence[Job]) -> list[Finding]:
        """One finding, still without an id, for each failure of one job that still stands."""
        last = attempts[-1]
        if last.is_optional or (
            last.role is Role.GATE and (last.stopped_by or not has_failed(last))
        ):
            return []
        if last.doubt:
            return [self._finding_of_doubt(last, Reason(last.doubt))]
        cases = list(self._cases([job for job in attempts if not job.stopped_by]))
        ruled = [(case, self._finding(case)) for case in cases]
        findings = [finding for case, finding in ruled if not _is_overtaken(case, finding.reason)]
        # What a cut log hides matters once everything that it shows is excused.
        cut = [job for job in attempts if has_failed(job) and job.gap and not job.stopped_by]
        if cut and all(finding.excused for finding in findings):
            hidden = replace(cases[0], failure=UNSEEN, job=cut[-1], issue=None, experiment=None)
            hidden = replace(hidden, in_added_file=False)
            finding = self._finding(hidden)
            if not hidden.passed and not _is_overtaken(hidden, finding.reason):
                findings.append(finding)
        return findings

    def _cases(self, attempts: Sequence[Job]) -> Iterator[Case]:
        known = (self._evidence.tested_base.get(job.key) for job in reversed(attempts))
        base_sha = next(filter(None, known), None)
        seen: set[str] = set()
        for job in filter(has_failed, reversed(attempts)):
            base = base_of(job, base_sha, self._evidence, self._suspects)
            for signature, failure in _failures_of(job).items():
                if signature not in seen:
                    seen.add(signature)
                    yield Case(
                        failure,
                        job,
                        attempts,
                        base,
                        self._elsewhere,
                        issue=None if failure.vague else self._issues.get(signature),
                        experiment=compare(job, failure, self._experiments),
                        siblings=self._siblings,
                        in_added_file=_is_about(failure, self._evidence.added_files),
                    )

    def _finding_of_doubt(self, job: Job, reason: Reason) -> Finding:
        failure = failure_in_doubt(self._pull, job)
        issue = self._issues.get(failure.signature)
        reason = reason if issue is None else Reason.WAIVED
        verdict, excused = REASONS[reason].verdict, REASONS[reason].excuses
        signatures = (failure.signature,)
        return Finding(
            "", failure, signatures, (job,), verdict, reason, excused, Remedy.NOTHING, issue=issue
        )

    def _finding(self, case: Case) -> Finding:
        reason, proof = _row(case)
        ground = REASONS[reason]
        verdict = ground.verdict
        broken = case.base if verdict is Verdict.TRUNK else None
        if broken and proof:
            broken = broken.of(proof.name)
        fixed_by = broken.fixed_by(case.failure) if broken else None
        is_below = any(shows(job, case.failure) for job in self._below)
        flakes, until = len(case.flakes), counted_until([case.job, *case.flakes[-1:]])
        names = {flake.name for flake in case.flakes}
        runs = sum(at <= until for name in names for at in self._evidence.recent_runs.get(name, ()))
        return Finding(
            id="",
            failure=case.failure,
            signatures=(case.failure.signature,),
            jobs=(case.job,),
            verdict=verdict,
            reason=reason,
            excused=ground.excuses,
            remedy=_remedy(case, ground.rerun_helps, base_fixed=fixed_by is not None),
            proof=proof,
            broken_since=broken.broken_since(case.failure) if broken else None,
            base_fixed_by=fixed_by,
            flakes=flakes,
            runs=max(runs, flakes) if flakes else 0,
            issue=case.issue if verdict is Verdict.KNOWN else None,
            comparison=case.experiment.comparison if case.experiment else None,
            also_in_pull=self._pull.below if is_below else None,
            outbreak=case.outbreak if reason is Reason.FAILS_IN_OTHER_PULLS else None,
        )
