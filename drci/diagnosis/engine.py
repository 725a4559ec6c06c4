"""From a log to its diagnosis: scan, find what failed, weigh the errors, describe the causes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from drci.diagnosis.cause.causes import LINES_OF_CLEAN_UP, Cause, causes_of, explained_by_aftermath
from drci.diagnosis.cause.demotions import Scales
from drci.diagnosis.cause.ranks import Ranks
from drci.diagnosis.describe.failure import describe
from drci.diagnosis.marks import TEST_NAMES, Mark, Trait
from drci.diagnosis.outline.steps import (
    Span,
    job_failed,
    job_passed,
    step_at,
    step_name,
    steps_of,
    without_scripts,
)
from drci.diagnosis.outline.tests import FailedTest, TestReader, passed_later
from drci.diagnosis.outline.tracebacks import with_tracebacks
from drci.diagnosis.rulebook import Role, Rule, rule_with
from drci.diagnosis.scan.hits import Hit, hit_at, message_of, scan
from drci.diagnosis.signature import essence, signed
from drci.logs.log import Log
from drci.logs.redact import redact
from drci.model import Category, Diagnosis, Failure, Text

MAX_FAILURES = 500
MAX_BASELINE_LINES = 20_000
LINES_OF_A_CLEAN_UP_STEP = 200
CHORES = (Category.UNKNOWN, Category.INFRA)
BEFORE_THE_TESTS = (
    Category.MERGE_CONFLICT,
    Category.BUILD_ERROR,
    Category.DEPENDENCY,
    Category.INFRA,
    Category.HARDWARE,
)


def diagnose_log(
    log: Log, rules: Sequence[Rule], *, failed: bool = False, baseline: frozenset[str] = frozenset()
) -> Diagnosis:
    all_hits, lost_test_names = scan(log, rules)
    hits = with_tracebacks(without_scripts(all_hits), log)
    steps = steps_of(hits, log)
    passed = job_passed(hits) and not failed
    failed = failed or job_failed(hits)
    scales = Scales(log, baseline)
    whole = Span(1, log.length, hits=hits)
    suspects = [step for step in steps if step.failed and failed] or [whole]
    causes, flaky = _causes(suspects, hits, scales, failed)
    if suspects != [whole] and all(map(_only_reports, causes)):
        earlier = [step for step in steps if step.last < suspects[0].first]
        causes = _unnoticed(earlier, hits, scales) or causes
    if not failed and scales.finished(hits):
        causes = [cause for cause in causes if cause.test or cause.hit.rule.each]
    causes = _tolerated_last(causes, steps)
    if any(cause.test for cause in causes):
        # Tests went on to run, so a command that failed in no known way was allowed to.
        causes.sort(
            key=lambda cause: not cause.test and cause.hit.rule.category is Category.UNKNOWN
        )
    flaky += [
        name for step in steps if step not in suspects for name in TestReader(step, log).rerun
    ]
    causes = [] if passed else causes or _last_resort(whole, scales, failed)
    failures = _failures(causes, steps, whole, log)
    failing = {cause.test for cause in causes}
    return Diagnosis(
        capped(failures, len(causes) - MAX_FAILURES + lost_test_names),
        tuple(redact(name) for name in dict.fromkeys(flaky) if name not in failing),
        next(((h.groups["head"], h.groups["base"]) for h in hits if h.mark is Mark.MERGE), None),
    )


def baseline_of(log: Log, rules: Sequence[Rule]) -> frozenset[str]:
    """What a passing log says: all that looks like an error, and its end."""
    messages = [hit.message for hit in scan(log, rules).hits]
    end = log.lines(log.length - MAX_BASELINE_LINES, log.length)
    return frozenset(map(essence, {*messages, *(message_of(line.text) for line in end)}))


def capped(failures: Iterable[Failure], left_out: int = 0) -> tuple[Failure, ...]:
    """Each signature once, vague ones last, and a last failure that owns up to any left out."""
    distinct: dict[str, Failure] = {}
    for failure in failures:
        distinct.setdefault(failure.signature, failure)
    kept = sorted(distinct.values(), key=lambda failure: failure.vague)
    left_out = max(left_out, 0) + len(kept[MAX_FAILURES:])
    if not left_out:
        return tuple(kept)
    title = Text(f"{left_out} more failures were left out", f"另有 {left_out} 个失败未列出")
    rest = from_rule(rule_with(Trait.FOR_FAILURES_LEFT_OUT), title.en)
    return (*kept[:MAX_FAILURES], replace(rest, title=title, vague=True))


def from_rule(rule: Rule, text: str) -> Failure:
    """A failure that stands on no line of a log."""
    failure = Failure(rule.category, text, "", "", rule=rule.name, title=rule.title)
    return signed(replace(failure, explanation=rule.explanation, advice=rule.advice))


def _causes(
    steps: list[Span], hits: list[Hit], scales: Scales, failed: bool
) -> tuple[list[Cause], list[str]]:
    """The causes of these steps, and the tests that passed on a retry."""
    readers = {step: TestReader(step, scales.log) for step in steps}
    latest = {test.name: test for reader in readers.values() for test in reader.failed}
    passed = {
        t.name for t in passed_later([*latest.values()], scales.log, hits, needs_retry=failed)
    }
    roots = [hit for hit in hits if hit.rule.role is Role.ROOT]
    causes: list[Cause] = []
    for step, reader in readers.items():
        recovered = [test for test in reader.failed if test.name in passed]
        tests = [test for test in reader.failed if test.name not in passed]
        tests += [test for test in reader.unfinished if _died(test, step)]
        found = causes_of(replace(step, hits=reader.loose), tests, recovered, scales, failed)
        later = [hit for hit in roots if found and hit.number > found[0].hit.number]
        causes += explained_by_aftermath(found, later)
    reruns = [name for reader in readers.values() for name in reader.rerun]
    return list(_distinct(causes)), [*(name for name in latest if name in passed), *reruns]


def _tolerated_last(causes: list[Cause], steps: list[Span]) -> list[Cause]:
    """After a failure only clean-up runs, so a step before the job's real work was let fail."""
    if len(causes) < 2:
        return causes
    work_began = 0
    for cause in causes[:MAX_FAILURES]:
        step = step_at(cause.hit.number, steps)
        long = cause.hit.number - max(step.first, step.script_ends) > LINES_OF_A_CLEAN_UP_STEP
        if cause.test or long or cause.hit.rule.category is Category.TIMEOUT:
            work_began = step.first
            break
    return sorted(causes, key=lambda c: c.hit.number < work_began and c.hit.rule.category in CHORES)


def _only_reports(cause: Cause) -> bool:
    """A step may only show that an earlier one, which was allowed to go on, has failed."""
    return cause.depth <= Role.EXIT or cause.hit.has(Trait.BLAMES_AN_EARLIER_STEP)


def _unnoticed(earlier: list[Span], hits: list[Hit], scales: Scales) -> list[Cause]:
    """Failed tests of any earlier step, or else a plain error of the one just before."""
    tests = [cause for cause in _causes(earlier, hits, scales, False)[0] if cause.test]
    return tests or [
        cause
        for cause in _causes(earlier[-1:], hits, scales, False)[0]
        if cause.depth >= Role.SYMPTOM
        and (
            cause.wrapper
            or not cause.hit.rule.general
            or cause.hit.number > earlier[-1].last - LINES_OF_CLEAN_UP
        )
    ]


def _died(test: FailedTest, step: Span) -> bool:
    return step.failed or any(hit.rule.role >= Role.SYMPTOM for hit in test.hits)


def _distinct(causes: list[Cause]) -> Iterator[Cause]:
    """A compiler's or a linter's every complaint counts, or a new one could hide behind an old."""
    seen = set()
    for cause in causes:
        rule = cause.hit.rule
        others = (
            [h for h in cause.ranks.hits if h.rule is rule] if rule.each and not cause.test else []
        )
        for hit in (cause.hit, *others):
            if (key := (cause.test, hit.message)) not in seen:
                seen.add(key)
                yield replace(cause, hit=hit)


def _last_resort(whole: Span, scales: Scales, failed: bool) -> list[Cause]:
    if not (failed and whole.last):
        return []
    hit = hit_at(scales.log.line(whole.last), Trait.FOR_LAST_OUTPUT)
    return [Cause(hit, Role.EXIT, Ranks([], scales.log))]


def _failures(causes: list[Cause], steps: list[Span], whole: Span, log: Log) -> Iterator[Failure]:
    testing = (h.number for h in whole.hits if h.mark is Mark.SESSION or h.mark in TEST_NAMES)
    tests_began = next(testing, whole.last + 1)
    for cause in causes[:MAX_FAILURES]:
        number = cause.hit.number
        span = step_at(number, steps)
        step = step_name(number, span, log)
        failure = describe(cause, span, log)
        at_import = bool(cause.test and cause.test.endswith(".py"))
        stopped = at_import or (failure.category in BEFORE_THE_TESTS and number < tests_began)
        if part := log.part_of(number):
            step = part.name
            failure = replace(failure, line=number - part.first_line + 1, victim_lines=())
        yield signed(replace(failure, step=step and redact(step)[:200], stopped_tests=stopped))
